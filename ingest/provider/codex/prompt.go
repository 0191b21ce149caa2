package codex

import (
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// clientElements are what Codex puts in a user's message, beside the person's words or alone.
const clientElements = "environment_context user_instructions user_shell_command user_action turn_aborted subagent_notification " +
	"codex_internal_context hook_prompt skill image"

// clientCommands steer Codex itself, and reach a prompt only from a front end that does not know them.
const clientCommands = "approvals clear compact diff exit feedback fork logout mcp model new permissions quit rename resume status"

// prompt makes r the prompt that a user's message holds. What a subagent is told, its parent wrote.
func prompt(r *provider.Report, text string) {
	adapterkit.Prompt(r, text, r.Facts.Agent != nil)
	typed := adapterkit.TrimElements(r.Text.Prompt, clientElements)
	// The editor extension and the desktop app put sections about open tabs and mentioned files first.
	if _, request, found := strings.Cut(typed, "\n## My request for Codex:"); found && strings.HasPrefix(typed, "#") {
		typed = request
	}
	adapterkit.KeepTyped(r, typed)
	adapterkit.MarkCommand(r, clientCommands)
}
