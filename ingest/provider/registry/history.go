package registry

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/claude"
	"github.com/harness/harness/ingest/provider/codex"
	"github.com/harness/harness/ingest/provider/cursor"
	"github.com/harness/harness/ingest/provider/gemini"
	"github.com/harness/harness/schema"
)

// Histories lists every provider's dialect of transcripts and streams.
func Histories() []provider.History {
	return []provider.History{claude.History{}, codex.History{}, gemini.History{}, cursor.History{}}
}

// History returns the named provider's dialect of transcripts and streams.
func History(name schema.Provider) (provider.History, bool) {
	for _, history := range Histories() {
		if history.Provider() == name {
			return history, true
		}
	}
	return nil, false
}

// ParseStatus reads the input of a status line, which only Claude Code has.
func ParseStatus(payload []byte) (provider.Report, error) { return claude.ParseStatus(payload) }
