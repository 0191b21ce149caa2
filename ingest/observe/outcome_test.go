package observe

import (
	"strings"
	"testing"

	"github.com/harness/harness/schema/fingerprint"
)

func TestLongFailuresAreToldApartByTheirEnds(t *testing.T) {
	t.Parallel()
	of := func(end string) string {
		return fingerprint.Of("make", 1, nil, bothEnds(strings.Repeat("ok some package\n", 2000)+end))
	}
	if first := of("FAIL TestA (0.1s)"); first != of("FAIL TestA (12.75s)") || first == of("FAIL TestB (0.1s)") {
		t.Error("the fingerprint must follow the failing test, and not its duration")
	}
}
