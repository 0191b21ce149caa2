// Package registry finds the adapter for a provider's name.
package registry

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/claude"
	"github.com/harness/harness/ingest/provider/codex"
	"github.com/harness/harness/ingest/provider/cursor"
	"github.com/harness/harness/ingest/provider/gemini"
	"github.com/harness/harness/schema"
)

// Hooks returns who sent a payload to the hook of the named provider, and its
// dialect. The sender is not always the one named: Cursor runs Claude Code's hooks too.
func Hooks(name schema.Provider, payload []byte) (schema.Provider, provider.Hooks, bool) {
	if name == schema.Claude && cursor.Sent(payload) {
		name = schema.Cursor
	}
	switch name {
	case schema.Claude:
		return name, claude.Hooks{}, true
	case schema.Codex:
		return name, codex.Hooks{}, true
	case schema.Gemini:
		return name, gemini.Hooks{}, true
	case schema.Cursor:
		return name, cursor.Hooks{}, true
	}
	return name, nil, false
}
