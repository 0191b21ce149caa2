package schema

import (
	"regexp"
	"strings"
)

// Values of Lifecycle.Cause for a prompt that a person gave.
const (
	// PromptTyped says that Text.Prompt holds the person's words alone. Text.Message has what the client put around them.
	PromptTyped = "typed"
	// PromptCommand is a command to the client itself, such as /clear, which sets the agent no task.
	PromptCommand = "command"
)

// Typed returns what the person typed for the agent in a prompt. It is empty for any other
// event, for a command to the client, and for a prompt that the client or a parent agent wrote.
func (e *Event) Typed() string {
	var life Lifecycle
	if e.Facts.Lifecycle != nil {
		life = *e.Facts.Lifecycle
	}
	switch {
	case e.Kind != PromptSubmit || e.Facts.Agent != nil || life.Machine || life.Cause == PromptCommand:
		return ""
	case life.Cause == PromptTyped:
		return e.Text.Prompt
	}
	return guessTyped(e.Text.Prompt)
}

var (
	// clientTag opens an element whose name has several words, as the names that clients choose do.
	clientTag = regexp.MustCompile(`^<([a-z]+(?:[_-][a-z]+)+)[ >]`)
	// requestHeading ends the sections of context that an editor puts first.
	requestHeading = regexp.MustCompile(`(?m)^## My request[ \w]*:$`)
	// shortCommand is a slash command with at most one argument.
	shortCommand = regexp.MustCompile(`^/[\w:-]+(?: \S+)?$`)
)

// guessTyped reads a prompt that was stored as its client sent it, with no cause.
// The adapter that could have taken it apart is out of reach, so this goes by its shape.
func guessTyped(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	for tag := clientTag.FindStringSubmatch(prompt); tag != nil; tag = clientTag.FindStringSubmatch(prompt) {
		_, rest, closed := strings.Cut(prompt, "</"+tag[1]+">")
		if !closed {
			break
		}
		prompt = strings.TrimSpace(rest)
	}
	if strings.HasPrefix(prompt, "# ") {
		if heading := requestHeading.FindStringIndex(prompt); heading != nil {
			prompt = strings.TrimSpace(prompt[heading[1]:])
		}
	}
	if shortCommand.MatchString(prompt) {
		return ""
	}
	return prompt
}
