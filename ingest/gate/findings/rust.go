package findings

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

var (
	rustHeading = pattern(`^(?:error(?:\[\w+\])?: |[A-Z]+\d+ )`)
	rustPlace   = pattern(`^ *--> (.+):(\d+):\d+$`)
	rustLabel   = pattern(`\| +[-^]+ (\S.*)$|^ *= ((?:help|note): .*)$`)
)

// rustc reads the errors of the compiler and of clippy. Denied warnings are printed as errors.
func rustc(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		if !rustHeading().MatchString(line) || i+1 == len(lines) || !rustPlace().MatchString(lines[i+1]) {
			continue
		}
		body := block(lines, i, blank)
		var labels []string
		for _, line := range body {
			if m := rustLabel().FindStringSubmatch(line); m != nil {
				labels = append(labels, m[1]+m[2])
			}
		}
		found = append(found, locate(schema.Finding{Summary: line, Detail: strings.Join(labels, "\n")}, body, rustPlace()))
	}
	return found
}

var (
	cargoHeading = pattern(`^---- (.+) stdout ----$`)
	cargoPanic   = pattern(`^thread '.* panicked at (.+):(\d+):\d+:$`)
)

func cargoTests(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		m := cargoHeading().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		body := block(lines, i, func(line string) bool {
			return cargoHeading().MatchString(line) || line == "failures:" || line == "stack backtrace:" || strings.HasPrefix(line, "note: run with")
		})
		message := body[slices.IndexFunc(body, cargoPanic().MatchString)+1:]
		found = append(found, locate(failure(m[1], message), body, cargoPanic()))
	}
	return found
}
