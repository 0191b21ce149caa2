package ingest

import "github.com/harness/harness/projections"

var dashboardViews = []projections.View{}
