package cli

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/registry"
)

// clientsThat names, for a help text, the clients whose adapters pass a test.
func clientsThat(test func(*provider.Adapter) bool) string {
	var titles []string
	for _, adapter := range registry.Adapters {
		if test(adapter) {
			titles = append(titles, adapter.Title)
		}
	}
	return registry.List(titles, "or")
}
