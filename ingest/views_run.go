package ingest

import "github.com/harness/harness/projections"

var runViews = []projections.View{}
