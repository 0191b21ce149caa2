package blame

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/harness/harness/schema/fingerprint"
)

const (
	// commonWeight is the most that a line counts for if anybody might have written it.
	commonWeight = 3
	// maxWrapped is the most lines that a formatter is taken to make of one.
	maxWrapped = 12
)

// text is one version of a file, prepared for matching.
type text struct {
	lines []string
	// masked are the lines as an event would store them, and prints their fingerprints.
	masked []string
	prints []fingerprint.Line
	// places lists where each fingerprint occurs. Blank lines are left out.
	places map[fingerprint.Line][]int
	// common marks the lines that say nothing of who wrote them.
	common []bool
	// wrapped maps what several neighbouring lines would be as one to those lines.
	wrapped func() map[fingerprint.Line]span
}

// span is the lines from first to last, both included.
type span struct{ first, last int }

func splitLines(content string) (lines []string) {
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func newText(lines []string, mask func(string) string) *text {
	t := &text{lines: lines, places: map[fingerprint.Line][]int{}}
	// Masking the whole finds the secrets that only their neighbours give away, but it joins the lines of a private key.
	t.masked = strings.Split(mask(strings.Join(lines, "\n")), "\n")
	if len(t.masked) != len(lines) {
		t.masked = make([]string, len(lines))
		for i, line := range lines {
			t.masked[i] = mask(line)
		}
	}
	for i, line := range t.masked {
		own := fingerprint.OfLine(line)
		t.prints, t.common = append(t.prints, own), append(t.common, isCommon(line))
		if own != 0 {
			t.places[own] = append(t.places[own], i)
		}
	}
	t.wrapped = sync.OnceValue(t.joinNeighbours)
	return t
}

func (t *text) joinNeighbours() map[fingerprint.Line]span {
	joined := map[fingerprint.Line]span{}
	for first, whole := range t.prints {
		for last := first + 1; whole != 0 && last < min(first+maxWrapped, len(t.prints)) && t.prints[last] != 0; last++ {
			whole = whole.Join(t.prints[last])
			joined[whole] = span{first, last}
		}
	}
	return joined
}

// weight says how much a match of a line shows: more for a long one, and less for one that the file repeats.
func (t *text) weight(i int) int {
	if t.prints[i] == 0 {
		return 0
	}
	if t.common[i] {
		return min(t.prints[i].Len(), commonWeight)
	}
	return max(t.prints[i].Len()/len(t.places[t.prints[i]]), 1)
}

// telling reports whether a line alone is enough to place an edit in the file.
func (t *text) telling(i int) bool { return !t.common[i] && len(t.places[t.prints[i]]) == 1 }

// commonLine matches imports, and statements made only of the words that every program has.
var commonLine = sync.OnceValue(func() *regexp.Regexp {
	const words = `if|else|elif|end|fi|done|do|then|esac|try|catch|except|finally|return|break|continue|pass|default|` +
		`err|error|e|nil|null|None|undefined|true|false|True|False|ok|Ok|self|this|async|func|function|public|private`
	return regexp.MustCompile(`^(?:(?:import|package|#include|#import)\b.*|(?:use|using) [\w:.{}*, ]+;|from \S+ import .*|#!.*|` +
		`"[\w./-]+"|(?:\W|\b(?:` + words + `)\b)*)$`)
})

func isCommon(line string) bool {
	line = strings.TrimSpace(line)
	// To the pattern, a letter of another script is punctuation.
	otherScript := strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
	return !otherScript && commonLine().MatchString(line)
}
