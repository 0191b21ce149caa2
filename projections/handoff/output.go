package handoff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/fingerprint"
)

// What test runners and compilers print, in lower case.
var (
	// verdicts begin the line that names a failing test.
	verdicts = []string{"fail", "(fail)", "not ok", "✗", "✕", "✖", "×", "●", "panic"}
	alarms   = []string{"fail", "error", "assert", "expect", "want", "undefined", "exception"}
	// calm begin the lines about what went well, whatever words the names in them hold.
	calm = []string{"ok ", "pass", "run ", "✓", "✔", "exit code", "error: exit code", "(pass)", "0 fail", "$ ", "> "}
)

// diagnostic matches a compiler's or a linter's "file.go:12:3: message", also after a task runner's label.
var diagnostic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\[\S+\] )?\S+\.\w+(?::\d+:\d+|\(\d+,\d+\)):? \S`)
})

// weight is 3 for a line that names a failure, 2 for one that may explain it, 1 for any other, and 0 for one to skip.
func weight(line string) int {
	lower := strings.ToLower(line)
	begins := func(start string) bool { return strings.HasPrefix(lower, start) }
	switch {
	case line == "" || lower == "failures" || slices.ContainsFunc(calm, begins):
		return 0
	case strings.HasSuffix(lower, " ok") || strings.Contains(line, " PASSED"):
		return 0
	case strings.Contains(line, " ") && slices.ContainsFunc(verdicts, begins), strings.HasSuffix(line, " FAILED"),
		diagnostic().MatchString(line):
		return 3
	case slices.ContainsFunc(alarms, func(word string) bool { return strings.Contains(lower, word) }):
		return 2
	}
	return 1
}

// TellingLines picks from a failed command's output the few lines that name the failure, or else its last ones.
func TellingLines(output string) string {
	const wanted, lineChars = 3, 90
	type candidate struct {
		text           string
		number, weight int
	}
	var lines []candidate
	seen := map[string]bool{}
	for line := range strings.Lines(fingerprint.StripEscapes(output)) {
		line = strings.Trim(line, "=_-━⎯ \t\r\n")
		if w := weight(line); w > 0 && !seen[line] {
			lines, seen[line] = append(lines, candidate{line, len(lines), w}), true
		}
	}
	if slices.ContainsFunc(lines, func(c candidate) bool { return c.weight > 1 }) {
		lines = slices.DeleteFunc(lines, func(c candidate) bool { return c.weight == 1 })
		slices.SortStableFunc(lines, func(a, b candidate) int { return cmp.Compare(b.weight, a.weight) })
		lines = lines[:min(wanted, len(lines))]
		slices.SortFunc(lines, func(a, b candidate) int { return cmp.Compare(a.number, b.number) })
	}
	var texts []string
	for _, line := range lines[max(0, len(lines)-wanted):] {
		texts = append(texts, line.text)
	}
	if len(strings.Join(texts, " | ")) > detailChars {
		for i := range texts {
			texts[i] = schema.OneLine(texts[i], lineChars)
		}
	}
	return strings.Join(texts, " | ")
}
