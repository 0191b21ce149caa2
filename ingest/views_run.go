package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/rejections"
)

var runViews = []projections.View{rejections.View}
