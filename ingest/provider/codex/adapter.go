// Package codex is the adapter for Codex CLI.
package codex

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/schema"
)

// Adapter describes the client to harness.
func Adapter() *provider.Adapter {
	return &provider.Adapter{
		Name:  schema.Codex,
		Title: "Codex",
		Env: provider.Env{
			AgentMarkers: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"},
			Keys:         []string{"CODEX_API_KEY", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"},
			Logins:       []string{"CODEX_ACCESS_TOKEN"},
		},
		Parse:  parseHook,
		Wiring: wiring,
		Sources: &provider.Sources{
			Roots:      roots,
			Named:      jsonl.Named,
			Recognises: recognises,
			Open:       jsonl.Opener(schema.Codex, newTranscript),
			Locate:     locate,
			// There are no Companions, because a subagent's own hooks name its rollout.
		},
		Stream:   newStream,
		Resume:   []string{"codex", "resume"},
		Launcher: launcher(),
	}
}
