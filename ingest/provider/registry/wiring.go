package registry

import (
	"fmt"
	"slices"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/claude"
	"github.com/harness/harness/ingest/provider/codex"
	"github.com/harness/harness/ingest/provider/cursor"
	"github.com/harness/harness/ingest/provider/gemini"
	"github.com/harness/harness/schema"
)

// Providers lists the providers that have adapters.
func Providers() []schema.Provider {
	return []schema.Provider{schema.Claude, schema.Codex, schema.Gemini, schema.Cursor}
}

// Check refuses a name that no adapter has.
func Check(name schema.Provider) error {
	if !slices.Contains(Providers(), name) {
		return fmt.Errorf("%q is not a provider: use claude, codex, gemini or cursor", name)
	}
	return nil
}

// Wiring returns what the named provider's settings must hold at a site.
func Wiring(name schema.Provider, site provider.Site) (provider.Wiring, bool) {
	switch name {
	case schema.Claude:
		return claude.Wiring(site), true
	case schema.Codex:
		return codex.Wiring(site), true
	case schema.Gemini:
		return gemini.Wiring(site), true
	case schema.Cursor:
		return cursor.Wiring(site), true
	}
	return provider.Wiring{}, false
}
