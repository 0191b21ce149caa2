// Package fingerprint tells whether two failures, or two lines of a file, are the same one.
package fingerprint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
)

const (
	// comparedChars is how much of the normalised output counts.
	comparedChars = 1500
	// readBytes leaves room for what normalising removes, and bounds its cost.
	readBytes = 16 << 10
)

// Of returns 16 hex digits that are equal for failures of the same gate or command which differ
// only in colours, times, durations, addresses, temporary paths and long numbers.
func Of(name string, exit int, files []string, output string) string {
	normal := []rune(Normalize(output[:min(len(output), readBytes)]))
	parts := []string{name, strconv.Itoa(exit), string(normal[:min(len(normal), comparedChars)])}
	return schema.ID(append(parts, slices.Sorted(slices.Values(files))...)...)
}

type mask struct {
	pattern *regexp.Regexp
	with    string
}

var masks = sync.OnceValue(func() []mask {
	const (
		inPath = `[^\s:'"()\[\],]`
		unit   = `(?:ns|µs|μs|us|ms|s|secs?|seconds?|milliseconds?|mins?|minutes?)`
	)
	return []mask{
		{regexp.MustCompile(`(?m)(^|[^\w.-])(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm)/` + inPath + `*`), "$1<temp>"},
		{regexp.MustCompile(`(?i)[a-z]:\\(?:[^\\:\n]+\\)*?te?mp\\` + inPath + `*`), "<temp>"},
		{regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_]\d\d(?:[:_]\d\d)?(?:[.,_]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?)?`), "<time>"},
		{regexp.MustCompile(`(?m)(^|[^\w:])\d\d?:\d\d:\d\d(?:[.,]\d+)?`), "$1<time>"},
		{regexp.MustCompile(`\b(?:\d+h ?)?(?:\d+m ?)?\d+(?:\.\d+)? ?` + unit + `\b|\(cached\)|duration_ms:? [\d.]+`), "<duration>"},
		// Test runners show a duration only for the tests that happened to be slow.
		{regexp.MustCompile(` ?\(<duration>\)| <duration>`), ""},
		{regexp.MustCompile(`\b0x[0-9a-fA-F]+\b`), "<address>"},
		{regexp.MustCompile(`\bgoroutine \d+|\d{5,}`), "<number>"},
	}
})

// Normalize masks what varies between two runs of the same failure.
func Normalize(output string) string {
	output = StripEscapes(output)
	for _, m := range masks() {
		output = m.pattern.ReplaceAllString(output, m.with)
	}
	return strings.Join(strings.Fields(output), " ")
}

var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)
})

// StripEscapes removes a terminal's colour, cursor and link codes.
func StripEscapes(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	return escapes().ReplaceAllString(output, "")
}
