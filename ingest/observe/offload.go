package observe

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/harness/harness/projections/results"
	"github.com/harness/harness/schema"
)

// offloadable sizes a result that could be replaced, and prepares its preview in case a rule asks for it.
func offloadable(_ context.Context, o *Observation) {
	e, settings := o.Event, o.Policy.Results
	hook := e.Facts.Hook
	if !settings.Offload || !e.Kind.AfterAction() || e.Text.Output == "" || hook == nil || !hook.Can.Has(schema.CanRewriteOutput) {
		return
	}
	chars, onlyRewrite := utf8.RuneCountInString(e.Text.Output), len(o.Rewrites) == 0
	o.effect().Chars = chars
	o.Rewrites = append(o.Rewrites, func(text string) string {
		// The verdict may be another rule's. A second delivery has no decision of its own, and gets the first one's preview.
		again := e.Facts.Decision == nil && (onlyRewrite || chars > settings.MaxChars)
		if ref := results.Ref(e); ref != "" && (again || len(e.Facts.Decision.Noted(results.NoteOffloaded)) > 0) {
			return preview(text, ref)
		}
		return text
	})
}

// preview depends on the text and its reference alone, so that a prompt cache survives its being sent again.
func preview(text, ref string) string {
	const noticeChars = 200
	hidden := utf8.RuneCountInString(text) - 2*results.PreviewChars
	if hidden <= noticeChars {
		return text
	}
	head, tail := 0, len(text)
	for range results.PreviewChars {
		_, first := utf8.DecodeRuneInString(text[head:])
		_, last := utf8.DecodeLastRuneInString(text[:tail])
		head, tail = head+first, tail-last
	}
	return fmt.Sprintf("%s\n[harness: %d characters are left out here. "+
		"Read them with `harness result %s --offset %d`, or the result_read tool.]\n%s",
		text[:head], hidden, ref, results.PreviewChars, text[tail:])
}
