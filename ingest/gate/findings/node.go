package findings

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

var (
	jestFile  = pattern(`^ ?FAIL +(\S+)`)
	jestPlace = pattern(`^\s+at (?:.*\()?([^()\s]+):(\d+):\d+\)?$`)
	// sourceOrFrame is the first line of quoted source, or of a stack.
	sourceOrFrame = pattern(`^\s*(?:>? *\d+ ?\||at |❯ )`)
)

func jest(lines []string) []schema.Finding {
	var found []schema.Finding
	file := ""
	for i, line := range lines {
		if m := jestFile().FindStringSubmatch(line); m != nil {
			file = m[1]
		}
		name, ok := strings.CutPrefix(line, "  ● ")
		if !ok || name == "Console" || file == "" {
			continue
		}
		body := block(lines, i, func(line string) bool { return unindented(line) || strings.HasPrefix(line, "  ● ") })
		f := failure(name, beforeSource(body))
		f.File = file
		found = append(found, locate(f, body, jestPlace()))
	}
	return found
}

func beforeSource(body []string) []string {
	if end := slices.IndexFunc(body, sourceOrFrame().MatchString); end >= 0 {
		return body[:end]
	}
	return body
}

var (
	vitestFailed = pattern(`^ FAIL +(?:\|[^|]+\| +)?(\S+) (?:> (.+)|\[ .+ \])$`)
	vitestPlace  = pattern(`^ ❯ (?:.* )?(\S+):(\d+):\d+$`)
)

func vitest(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		m := vitestFailed().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		body := block(lines, i, func(line string) bool { return strings.HasPrefix(line, "⎯") })
		// Tests that fail with one error are listed together above it.
		body = slices.DeleteFunc(slices.Clone(body), vitestFailed().MatchString)
		name := m[2]
		if name == "" {
			name = "Test suite failed to run"
		}
		f := failure(name, beforeSource(body))
		f.File = m[1]
		found = append(found, locate(f, body, vitestPlace()))
	}
	return found
}

var (
	tapFailed = pattern(`^\s*not ok \d+ (?:- )?(.+)$`)
	tapPlace  = pattern(`^\s+location: '(.+):(\d+):\d+'$`)
	tapExcuse = pattern(`(?i)# (todo|skip)`)
)

// tap reads the Test Anything Protocol, which `node --test` prints when it has no terminal.
func tap(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		m := tapFailed().FindStringSubmatch(line)
		if m == nil || tapExcuse().MatchString(line) {
			continue
		}
		body := block(lines, i, func(next string) bool { return next != "" && indent(next) <= indent(line) })
		if slices.ContainsFunc(body, func(line string) bool { return strings.HasSuffix(line, "'subtestsFailed'") }) {
			continue
		}
		var message []string
		if at := slices.IndexFunc(body, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "error: ") }); at >= 0 {
			inline := strings.Trim(strings.TrimPrefix(strings.TrimSpace(body[at]), "error: "), "|-'")
			more := block(body, at, func(next string) bool { return next != "" && indent(next) <= indent(body[at]) })
			message = append([]string{inline}, more...)
		}
		found = append(found, locate(failure(m[1], message), body, tapPlace()))
	}
	return found
}

var tscError = pattern(`^(.+?)(?:\((\d+),\d+\):|:(\d+):\d+ -) error (TS\d+: .*)`)

func tsc(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		if m := tscError().FindStringSubmatch(line); m != nil {
			more := block(lines, i, func(line string) bool { return indent(line) == 0 })
			found = append(found, schema.Finding{Summary: m[4], Detail: strings.Join(compact(more), "\n"), File: m[1], Line: number(m[2] + m[3])})
		}
	}
	return found
}

var eslintProblem = pattern(`^ +(\d+):\d+ +(error|warning) +(.+?)(?: {2,}(\S+))?$`)

func eslint(lines []string) []schema.Finding {
	var errors, warnings []schema.Finding
	file := ""
	for _, line := range lines {
		if unindented(line) {
			file = line
		}
		m := eslintProblem().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		f := schema.Finding{Summary: m[3], File: file, Line: number(m[1])}
		if m[4] != "" {
			f.Summary += " (" + m[4] + ")"
		}
		if m[2] == "error" {
			errors = append(errors, f)
		} else {
			warnings = append(warnings, f)
		}
	}
	return errorsOr(errors, warnings)
}

// errorsOr takes warnings for the cause of a failure only when there is no error.
func errorsOr(errors, warnings []schema.Finding) []schema.Finding {
	if len(errors) > 0 {
		return errors
	}
	return warnings
}
