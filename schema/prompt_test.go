package schema_test

import (
	"testing"

	"github.com/harness/harness/schema"
)

func TestTyped(t *testing.T) {
	const markup = "<price-tag>9</price-tag> is not drawn"
	for _, c := range []struct {
		life         *schema.Lifecycle
		prompt, want string
	}{
		{&schema.Lifecycle{Cause: schema.PromptTyped}, markup, markup},
		{&schema.Lifecycle{Cause: schema.PromptTyped}, "/review 12", "/review 12"},
		{&schema.Lifecycle{Cause: schema.PromptCommand}, "/compact keep the tax notes", ""},
		{&schema.Lifecycle{Machine: true}, "The build has ended", ""},

		// These were stored as the client sent them.
		{nil, "Round the tax", "Round the tax"},
		{nil, "<ide_opened_file>cart.go</ide_opened_file>\n<ide_selection>x</ide_selection>\nRound the tax", "Round the tax"},
		{nil, "# Context from my IDE setup:\n\n## Open tabs:\n- cart.go\n\n## My request for Codex:\nRound the tax\n", "Round the tax"},
		{nil, "<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>", ""},
		{nil, "/model opus", ""},
		{nil, "/fix the rounding of tax", "/fix the rounding of tax"},
		{nil, "/etc/hosts changed", "/etc/hosts changed"},
		{nil, "<b>Total</b> is not bold", "<b>Total</b> is not bold"},
		{nil, "<price-tag> is never closed", "<price-tag> is never closed"},
	} {
		e := schema.Event{Header: schema.Header{Kind: schema.PromptSubmit}}
		e.Facts.Lifecycle, e.Text.Prompt = c.life, c.prompt
		if got := e.Typed(); got != c.want {
			t.Errorf("%q with %+v: typed %q, want %q", c.prompt, c.life, got, c.want)
		}
	}
}
