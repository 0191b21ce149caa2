package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
)

var policyViews = []projections.View{policies.View}
