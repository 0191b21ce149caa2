package decide

import (
	"cmp"
	"unicode/utf8"

	"github.com/harness/harness/schema"
)

const (
	// maxContextChars is below the size at which any client cuts context silently.
	maxContextChars  = 6000
	contextCutNotice = "\n[harness: cut here, at 6,000 characters]"

	advisoryLabel = "Advisory, since this client cannot enforce it: "
	unaskedReason = " This needs the operator's consent, and nobody can be asked in this session. " +
		"Tell the operator, who can let it through once with `harness allow`."
)

// degrade turns an opinion into the nearest one that the client obeys. It keeps the rule's id.
func degrade(o Opinion, hook *schema.Hook) Opinion {
	var can schema.Capability
	if hook != nil {
		can = hook.Can
	}
	if o.Verdict == schema.Ask && !can.Has(schema.CanAsk) {
		o.Verdict = schema.Deny
		if can.Has(schema.CanDeny) {
			o.Text = cmp.Or(o.Degraded, o.Text+unaskedReason)
		}
	}
	if (o.Verdict == schema.Deny && !can.Has(schema.CanDeny)) || (o.Verdict == schema.Continue && !can.Has(schema.CanContinue)) {
		o.Verdict, o.Text = schema.Context, advisoryLabel+o.Text+" rule="+o.Rule
	}
	if o.Verdict == schema.RewriteOutput && !can.Has(schema.CanRewriteOutput) {
		o.Verdict, o.Text = schema.Context, cmp.Or(o.Degraded, o.Text)
	}
	if o.Verdict == schema.Context && (!can.Has(schema.CanContext) || o.Text == "") {
		o.Verdict = schema.Abstain
	}
	return o
}

func fitContext(text string) string {
	if utf8.RuneCountInString(text) <= maxContextChars {
		return text
	}
	return string([]rune(text)[:maxContextChars-len(contextCutNotice)]) + contextCutNotice
}
