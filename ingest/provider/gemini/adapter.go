// Package gemini is the adapter for Gemini CLI.
package gemini

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/schema"
)

// Adapter describes the client to harness.
func Adapter() *provider.Adapter {
	return &provider.Adapter{
		Name:  schema.Gemini,
		Title: "Gemini CLI",
		Env: provider.Env{
			AgentMarkers: []string{"GEMINI_CLI"},
			Keys:         []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		},
		Parse:  parseHook,
		Wiring: wiring,
		Sources: &provider.Sources{
			Roots:      roots,
			Named:      jsonl.Named,
			Recognises: recognises,
			Open:       jsonl.Opener(schema.Gemini, newTranscript),
			Companions: companions,
			Locate:     locate,
		},
		Stream:   newStream,
		Resume:   []string{"gemini", "--resume"},
		Launcher: launcher(),
	}
}
