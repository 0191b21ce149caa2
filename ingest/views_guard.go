package ingest

import "github.com/harness/harness/projections"

var guardViews = []projections.View{}
