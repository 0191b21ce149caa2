package fingerprint

import (
	"testing"

	"pgregory.net/rapid"
)

func TestALineIsTheJoinOfItsParts(t *testing.T) {
	part := rapid.StringOf(rapid.RuneFrom([]rune("ab(), \t'é")))
	rapid.Check(t, func(t *rapid.T) {
		start, middle, end := part.Draw(t, "start"), part.Draw(t, "middle")+"x", part.Draw(t, "end")
		whole := start + middle + end
		if OfLine(start).Join(OfLine(middle)).Join(OfLine(end)) != OfLine(whole) {
			t.Error("the parts do not join to the whole")
		}
		if !OfLine(middle).Within(whole) || OfLine(middle+"z").Within(whole) {
			t.Error("a part must be found within the whole, and nothing else")
		}
	})
}
