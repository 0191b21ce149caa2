package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/guards"
)

var guardViews = []projections.View{guards.View}
