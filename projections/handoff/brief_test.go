package handoff

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/harness/harness/schema"
)

func TestABriefIsWholeOrSaysWhereTheRestIs(t *testing.T) {
	t.Parallel()
	quote := rapid.Custom(func(t *rapid.T) schema.Quote {
		length := rapid.SampledFrom([]int{1, 40, 300, 1600, 9000}).Draw(t, "length")
		return schema.Quote{Text: strings.Repeat(rapid.SampledFrom([]string{"x", "語"}).Draw(t, "letter"), length)}
	})
	rapid.Check(t, func(t *rapid.T) {
		slice := Slice{
			ID: "abc", Goal: quote.Draw(t, "goal"), Answer: quote.Draw(t, "answer"),
			Requests: rapid.SliceOfN(quote, 0, 60).Draw(t, "requests"), Decisions: rapid.SliceOfN(quote, 0, 3).Draw(t, "decisions"),
		}
		budget := rapid.IntRange(1000, 6000).Draw(t, "budget")
		text := slice.Brief(budget).Text
		if n := utf8.RuneCountInString(text); n > budget {
			t.Fatalf("the brief takes %d characters", n)
		}
		if text != slice.Whole() && !strings.HasSuffix(text, "`harness handoff --session abc`") {
			t.Fatalf("something is left out in silence:\n%s", text)
		}
		if !strings.HasPrefix(text, "- Goal: ") || len(slice.Requests) > 0 && !strings.Contains(text, "- Asked since: ") {
			t.Fatalf("the goal or the last instruction is missing:\n%s", text)
		}
	})
}
