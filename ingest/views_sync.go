package ingest

import "github.com/harness/harness/projections"

var syncViews = []projections.View{}
