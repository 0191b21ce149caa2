package ingest

import "github.com/harness/harness/projections"

var gateViews = []projections.View{}
