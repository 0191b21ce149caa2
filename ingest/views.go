package ingest

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/projections/projects"
)

// Views lists every view that a home keeps.
func Views() []projections.View {
	return slices.Concat([]projections.View{deliveries.View, projects.View},
		guardViews, policyViews, historyViews, gateViews, continuityViews, runViews, syncViews, dashboardViews)
}
