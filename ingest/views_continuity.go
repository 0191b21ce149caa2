package ingest

import "github.com/harness/harness/projections"

var continuityViews = []projections.View{}
