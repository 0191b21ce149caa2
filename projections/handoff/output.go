package handoff

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/fingerprint"
)

// alarms are the words by which test runners and compilers mark what went wrong.
var alarms = []string{"fail", "error", "not ok", "panic", "assert", "expect", "want", "undefined", "exception", "✗", "✕", "✖"}

// tellingLines picks from a failed command's output the few lines that name the failure, or else its last ones.
func tellingLines(output string) string {
	const wanted = 3
	var telling, last []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(fingerprint.StripEscapes(line))
		lower := strings.ToLower(line)
		if line == "" || strings.HasPrefix(strings.TrimPrefix(lower, "error: "), "exit code") {
			continue
		}
		last = append(last[max(0, len(last)-wanted+1):], line)
		alarming := slices.ContainsFunc(alarms, func(word string) bool { return strings.Contains(lower, word) })
		if line = strings.Trim(line, "=_- "); alarming && !slices.Contains(telling, line) {
			if telling = append(telling, line); len(telling) == wanted {
				break
			}
		}
	}
	if len(telling) == 0 {
		telling = last
	}
	return strings.Join(telling, " | ")
}
