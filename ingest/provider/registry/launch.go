package registry

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/claude"
	"github.com/harness/harness/ingest/provider/codex"
	"github.com/harness/harness/ingest/provider/cursor"
	"github.com/harness/harness/ingest/provider/gemini"
	"github.com/harness/harness/schema"
)

// Launcher returns how to run the named provider. Its Program is empty if that cannot be done.
func Launcher(name schema.Provider) provider.Launcher {
	switch name {
	case schema.Claude:
		return claude.Launcher()
	case schema.Codex:
		return codex.Launcher()
	case schema.Gemini:
		return gemini.Launcher()
	case schema.Cursor:
		return cursor.Launcher()
	}
	return provider.Launcher{}
}
