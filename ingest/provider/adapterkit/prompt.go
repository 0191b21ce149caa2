package adapterkit

import (
	"slices"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// TakeOver is what `harness run` puts between a task and the capsule of the agent that could not finish it.
const TakeOver = "\n\nAnother agent began this task and ran out of quota. Carry on from where it stopped.\n\n"

// Prompt makes r a prompt. machine says that the client wrote it; so it did if the prompt is harness's own follow-up.
func Prompt(r *provider.Report, prompt string, machine bool) {
	r.Kind, r.Text.Prompt = schema.PromptSubmit, prompt
	if r.Facts.Turn != "" {
		r.Key = "prompt/" + r.Facts.Turn + "/" + schema.ID(prompt)
	}
	if machine || endsWithRule(prompt) {
		r.Facts.Lifecycle = &schema.Lifecycle{Machine: true}
		return
	}
	r.Facts.Lifecycle = &schema.Lifecycle{Cause: schema.PromptTyped}
	if task, _, found := strings.Cut(prompt, TakeOver); found {
		KeepTyped(r, task)
	}
}

func endsWithRule(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	return strings.HasPrefix(prompt[strings.LastIndexByte(prompt, ' ')+1:], "rule=")
}

// KeepTyped narrows the prompt in r to the part that the person typed, and keeps the rest as its message.
// A prompt of which nothing was typed is the client's own.
func KeepTyped(r *provider.Report, typed string) {
	typed = strings.TrimSpace(typed)
	switch {
	case r.Facts.Lifecycle.Machine || typed == strings.TrimSpace(r.Text.Prompt):
	case typed == "":
		r.Facts.Lifecycle = &schema.Lifecycle{Machine: true}
	default:
		around := r.Text.Prompt
		if at := strings.LastIndex(around, typed); at >= 0 {
			around = around[:at] + around[at+len(typed):]
		}
		r.Text.Prompt, r.Text.Message = typed, JoinLines(strings.TrimSpace(around), r.Text.Message)
	}
}

// MarkCommand marks the prompt in r if it is one of the client's own slash commands, whose names are separated by spaces.
func MarkCommand(r *provider.Report, names string) {
	command, slashed := strings.CutPrefix(strings.TrimSpace(r.Text.Prompt), "/")
	name, _, _ := strings.Cut(command, " ")
	if slashed && !r.Facts.Lifecycle.Machine && slices.Contains(strings.Fields(names), name) {
		r.Facts.Lifecycle.Cause = schema.PromptCommand
	}
}

// TrimElements removes the elements with the given names, which are separated by spaces, from both ends of a text.
// One in the middle of a sentence stays, since there a person is talking about it.
func TrimElements(text, names string) string {
	for {
		text = strings.TrimSpace(text)
		before := len(text)
		for name := range strings.FieldsSeq(names) {
			text = trimElement(text, "<"+name, "</"+name+">")
		}
		if len(text) == before {
			return text
		}
	}
}

func trimElement(text, opening, closing string) string {
	if strings.HasPrefix(text, opening+">") || strings.HasPrefix(text, opening+" ") {
		if _, rest, closed := strings.Cut(text, closing); closed {
			return rest
		}
	}
	if strings.HasSuffix(text, closing) {
		if at := strings.LastIndex(text, "\n"+opening+">"); at >= 0 {
			return text[:at]
		}
	}
	return text
}
