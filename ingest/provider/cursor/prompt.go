package cursor

import (
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// clientElements are what Cursor puts in a user's message, beside the person's words or alone.
const clientElements = "user_info rules attached_files additional_data open_and_recently_viewed_files code_selection image_files " +
	"external_links cursor_commands git_status timestamp system_reminder system_notification"

// clientCommands steer Cursor itself. Any other slash command sets the agent to work.
const clientCommands = "about auto-run clear compress exit help logout mcp model new-chat quit resume summarize usage vim"

// prompt makes r the prompt that a user's message holds. What a subagent is told, its parent wrote.
func prompt(r *provider.Report, text string) {
	adapterkit.Prompt(r, strings.TrimSpace(text), r.Facts.Agent != nil)
	adapterkit.KeepTyped(r, adapterkit.TrimElements(r.Text.Prompt, clientElements))
	adapterkit.MarkCommand(r, clientCommands)
}
