package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/imports"
	"github.com/harness/harness/projections/spend"
)

var historyViews = []projections.View{spend.View, imports.View}
