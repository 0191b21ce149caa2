package ingest

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/results"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/projections/trust"
)

var continuityViews = []projections.View{sessions.View, presence.View, stagnation.View, handoff.View, trust.View, results.View}
