package ingest

import "github.com/harness/harness/projections"

var policyViews = []projections.View{}
