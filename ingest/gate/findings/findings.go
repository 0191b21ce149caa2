// Package findings reads what test runners, compilers and linters print, and lists what is to be mended.
//
// A test's name, its assertion and the tally at the end are one finding. Every reader sees every
// output, since a command such as `make check` runs several tools.
package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/fingerprint"
)

const (
	summaryChars = 200
	detailChars  = 500
	// lineBytes is how much of one line is looked at.
	lineBytes = 2000
	// blockLines is how far a reader looks for the rest of a finding.
	blockLines = 200
	// plainFindings bounds the guesses made at an output that no reader knows.
	plainFindings = 12
)

type reader func(lines []string) []schema.Finding

// Parse returns the findings in an output whose form it knows. Paths under root are made relative.
func Parse(output, root string) []schema.Finding {
	lines := split(output, root)
	var found []schema.Finding
	for _, read := range []reader{goTests, pytest, jest, vitest, tap, cargoTests} {
		found = append(found, read(lines)...)
	}
	diagnosed := slices.Concat(rustc(lines), tsc(lines), eslint(lines))
	if len(found) == 0 {
		// Beside failed tests, lines of this form are their tracebacks.
		diagnosed = append(diagnosed, located(lines)...)
	} else {
		diagnosed = append(diagnosed, goBuild(lines)...)
	}
	return tidy(append(diagnosed, found...))
}

var speaksOfFailure = pattern(`(?i)\b(error|fail(ed|ure|s|ing)?|panic|fatal|exception|assert\w*|expected)\b|\w(Error|Exception)\b`)

// tally matches the closing lines of an output, which speak of failure without being one more.
var tally = pattern(`(?i)^(FAIL$|make(\[\d+\])?: \*\*\*|npm (error|ERR!)|exit status)|` +
	`\b\d+ (\w+ )?(failed|failing|failures?|errors?|problems?)\b`)

// Plain guesses at the findings in any output: the lines that speak of a failure, or else the last one.
func Plain(output, root string) []schema.Finding {
	var found []schema.Finding
	var lastLine schema.Finding
	for _, line := range split(output, root) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if lastLine.Summary != "" && tally().MatchString(line) {
			continue
		}
		lastLine.Summary = line
		if len(found) < plainFindings && speaksOfFailure().MatchString(line) {
			found = append(found, schema.Finding{Summary: line})
		}
	}
	if len(found) == 0 && lastLine.Summary != "" {
		found = append(found, lastLine)
	}
	return tidy(found)
}

// Clean makes an output fit to read: no escape codes or control characters, and only the last state of a redrawn line.
func Clean(output string) string {
	lines := strings.Split(fingerprint.StripEscapes(strings.ToValidUTF8(output, "\uFFFD")), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = strings.Map(func(r rune) rune {
			if r == '\ufeff' || (unicode.IsControl(r) && r != '\t') {
				return -1
			}
			return r
		}, line[strings.LastIndexByte(line, '\r')+1:])
	}
	return strings.Join(lines, "\n")
}

// Clip shortens a finding to the size that follow-ups show.
func Clip(f schema.Finding) schema.Finding {
	f.Summary, f.Detail = clip(f.Summary, summaryChars), clip(f.Detail, detailChars)
	return f
}

func clip(text string, chars int) string {
	if runes := []rune(text); len(runes) > chars {
		return string(runes[:chars-1]) + "…"
	}
	return text
}

func split(output, root string) []string {
	output = Clean(output)
	if len(root) > 1 {
		output = strings.NewReplacer("file://"+root+"/", "", root+"/", "", root+`\`, "").Replace(output)
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		if len(line) > lineBytes {
			line = strings.ToValidUTF8(line[:lineBytes], "")
		}
		lines[i] = strings.TrimRight(line, " \t")
	}
	return lines
}

// tidy clips findings and drops repeats, since runners list their failures again at the end.
func tidy(found []schema.Finding) []schema.Finding {
	seen := map[schema.Finding]bool{}
	var kept []schema.Finding
	for _, f := range found {
		f.File = strings.TrimPrefix(f.File, "./")
		f = Clip(f)
		if !seen[f] {
			seen[f] = true
			kept = append(kept, f)
		}
	}
	return kept
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// block returns the lines after lines[i], up to the first for which ends is true.
func block(lines []string, i int, ends func(string) bool) []string {
	rest := lines[i+1 : min(len(lines), i+1+blockLines)]
	if end := slices.IndexFunc(rest, ends); end >= 0 {
		return rest[:end]
	}
	return rest
}

// failure makes the finding of a failed test from its name and the lines of its message.
func failure(name string, message []string) schema.Finding {
	said := compact(message)
	if len(said) == 0 {
		return schema.Finding{Summary: name + " failed"}
	}
	return schema.Finding{Summary: name + ": " + said[0], Detail: strings.Join(said[1:], "\n")}
}

// compact trims lines and drops the empty ones.
func compact(lines []string) []string {
	var kept []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

// locate places a finding at the first line that matches, with the file and line as its two groups.
// Frames in other people's code are passed over.
func locate(f schema.Finding, lines []string, place *regexp.Regexp) schema.Finding {
	for _, line := range lines {
		m := place.FindStringSubmatch(line)
		if m != nil && !strings.HasPrefix(m[1], "/") && !strings.HasPrefix(m[1], "node:") && !strings.Contains(m[1], "node_modules/") {
			f.File, f.Line = cmp.Or(m[1], f.File), number(m[2])
			break
		}
	}
	return f
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func unindented(line string) bool { return line != "" && indent(line) == 0 }

func blank(line string) bool { return line == "" }
