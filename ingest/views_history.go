package ingest

import "github.com/harness/harness/projections"

var historyViews = []projections.View{}
