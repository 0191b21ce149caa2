package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/refusals"
	"github.com/harness/harness/projections/search"
)

var dashboardViews = []projections.View{search.View, refusals.View}
