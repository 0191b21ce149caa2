package gemini

import (
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// clientCommands steer Gemini CLI itself. Any other slash command, such as /init or a custom one, sets the agent to work.
const clientCommands = "about agents auth bug chat clear compress copy directory docs editor exit extensions help hooks ide mcp " +
	"memory model permissions policies privacy quit restore resume rewind settings skills stats theme tools vim"

// prompt makes r the prompt that a user's message holds. The text has been through withoutHookContext.
func prompt(r *provider.Report, text string) {
	adapterkit.Prompt(r, text, machineWritten(text))
	// The files that a prompt mentions with @ follow it.
	typed, _, _ := strings.Cut(r.Text.Prompt, "--- Content from referenced files ---")
	adapterkit.KeepTyped(r, typed)
	adapterkit.MarkCommand(r, clientCommands)
}

// machineWritten recognises the messages that Gemini CLI sends in the user's name.
func machineWritten(text string) bool {
	for _, start := range [...]string{
		"This is the Gemini CLI. We are setting up the context", "Here is the user's editor context",
		"Here is a summary of changes in the user's editor context", "I ran the following shell command:\n", "System: Please continue.",
	} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return false
}

// withoutHookContext drops what hooks have added to a prompt. It may quote other sessions, so no copy is kept.
func withoutHookContext(prompt string) string {
	if !strings.Contains(prompt, "<hook_context>") {
		return prompt
	}
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(prompt, "<hook_context>")
		_, after, closed := strings.Cut(rest, "</hook_context>")
		if !closed {
			return strings.TrimSpace(kept.String() + prompt)
		}
		kept.WriteString(before)
		prompt = after
	}
}
