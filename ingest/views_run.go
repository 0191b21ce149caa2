package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/budgets"
	"github.com/harness/harness/projections/rejections"
	"github.com/harness/harness/projections/runs"
)

var runViews = []projections.View{rejections.View, runs.View, budgets.View}
