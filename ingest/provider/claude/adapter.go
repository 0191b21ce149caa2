// Package claude is the adapter for Claude Code.
package claude

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/schema"
)

// Adapter describes the client to harness.
func Adapter() *provider.Adapter {
	return &provider.Adapter{
		Name:  schema.Claude,
		Title: "Claude Code",
		Env: provider.Env{
			ProjectDir:   "CLAUDE_PROJECT_DIR",
			AgentMarkers: []string{"CLAUDECODE"},
			Keys:         []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"},
			Logins:       []string{"CLAUDE_CODE_OAUTH_TOKEN"},
		},
		Parse:  parseHook,
		Wiring: wiring,
		Sources: &provider.Sources{
			Roots:      roots,
			Named:      jsonl.Named,
			Recognises: recognises,
			Open:       jsonl.Opener(schema.Claude, newTranscript),
			Companions: companions,
			Locate:     locate,
		},
		Stream:      newStream,
		Resume:      []string{"claude", "--resume"},
		Launcher:    launcher(),
		ParseStatus: parseStatus,
		// A project rule is loaded with the project's memory.
		LessonFile:  provider.RulesFile{Path: ".claude/rules/harness-lessons.md"},
		WorktreeDir: ".claude/worktrees",
	}
}
