// Package cursor is the adapter for Cursor. It is built from public samples and
// documentation, and has not been run against the client.
package cursor

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/schema"
)

// Adapter describes the client to harness.
func Adapter() *provider.Adapter {
	return &provider.Adapter{
		Name:  schema.Cursor,
		Title: "Cursor",
		Env: provider.Env{
			ProjectDir:   "CURSOR_PROJECT_DIR",
			AgentMarkers: []string{"CURSOR_AGENT"},
			Keys:         []string{"CURSOR_API_KEY"},
		},
		SentThrough: sentThrough,
		Parse:       parseHook,
		Wiring:      wiring,
		Sources: &provider.Sources{
			Roots:      roots,
			Named:      jsonl.Named,
			Recognises: recognises,
			Open:       jsonl.Opener(schema.Cursor, newTranscript),
			Locate:     locate,
			// There are no Companions, because transcripts hold no usage to follow.
		},
		Stream: newStream,
		Resume: []string{"cursor-agent", "--resume"},
		LessonFile: provider.RulesFile{
			Path:     ".cursor/rules/harness-lessons.mdc",
			Preamble: "---\nalwaysApply: true\n---\n",
			Needed:   true,
		},
	}
}
