package decide

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/harness/harness/schema"
)

func TestNoClientIsSentWhatItCannotTake(t *testing.T) {
	needs := map[schema.Verdict]schema.Capability{
		schema.Deny: schema.CanDeny, schema.Ask: schema.CanAsk, schema.Context: schema.CanContext, schema.Continue: schema.CanContinue,
		schema.RewriteOutput: schema.CanRewriteOutput,
	}
	for wanted, need := range needs {
		for can := range schema.CanRewriteOutput << 1 {
			sent := degrade(Opinion{Verdict: wanted, Rule: "r", Text: "Reason."}, &schema.Hook{Can: can})
			if !can.Has(needs[sent.Verdict]) || can.Has(need) && sent.Verdict != wanted || sent.Rule != "r" {
				t.Errorf("%s for a client that can %06b became %+v", wanted, can, sent)
			}
		}
	}
}

func TestWhatAVerdictBecomes(t *testing.T) {
	for _, c := range []struct {
		wanted schema.Verdict
		can    schema.Capability
		sent   schema.Verdict
		says   string
	}{
		{schema.Ask, schema.CanDeny | schema.CanContext, schema.Deny, "nobody can be asked"},
		{schema.Ask, schema.CanContext, schema.Context, "Advisory"},
		{schema.Deny, schema.CanContext, schema.Context, "Advisory"},
		{schema.RewriteOutput, schema.CanContext, schema.Context, "Reason."},
		{schema.Context, schema.CanContinue, schema.Abstain, ""},
	} {
		got := degrade(Opinion{Verdict: c.wanted, Text: "Reason."}, &schema.Hook{Can: c.can})
		if got.Verdict != c.sent || !strings.Contains(got.Text, c.says) {
			t.Errorf("%s for a client that can %06b became %+v", c.wanted, c.can, got)
		}
	}
}

func TestLongContextIsCutVisibly(t *testing.T) {
	whole := strings.Repeat("é", maxContextChars)
	if fitContext(whole) != whole {
		t.Error("context that fits was cut")
	}
	if cut := fitContext(whole + "!"); utf8.RuneCountInString(cut) != maxContextChars || !strings.HasSuffix(cut, contextCutNotice) {
		t.Errorf("cut to %d characters", utf8.RuneCountInString(cut))
	}
}
