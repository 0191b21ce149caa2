package findings

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

var (
	goFailed  = pattern(`^\s*--- FAIL: (\S+)`)
	goRunning = pattern(`^=== (?:RUN|CONT|NAME)\s+(\S+)`)
	goPlace   = pattern(`^\s*(\S+\.go):(\d+)(?:: | \+0x|$)`)
)

// goTests reads `go test`, which prints a test's messages after its verdict, or with -v before it.
func goTests(lines []string) []schema.Finding {
	var found []schema.Finding
	logged := map[string][]string{}
	structural := func(line string) bool {
		return unindented(line) || strings.HasPrefix(strings.TrimSpace(line), "--- ")
	}
	lastFailed := -1
	for i, line := range lines {
		if m := goRunning().FindStringSubmatch(line); m != nil {
			logged[m[1]] = append(logged[m[1]], block(lines, i, structural)...)
		} else if m := goFailed().FindStringSubmatch(line); m != nil {
			message := slices.Concat(logged[m[1]], block(lines, i, structural))
			delete(logged, m[1])
			// A parent that failed only through its subtests is no finding of its own.
			if n := len(found) - 1; n >= 0 && found[n].File == "" && strings.HasPrefix(m[1], strings.TrimSuffix(found[n].Summary, " failed")+"/") {
				found = found[:n]
			}
			found, lastFailed = append(found, goFailure(m[1], message)), i
		} else if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			stack := block(lines, i, func(line string) bool { return strings.HasPrefix(line, "FAIL") })
			crash := schema.Finding{Summary: strings.Split(line, " [recovered")[0]}
			if n := len(found) - 1; n >= 0 && lastFailed == i-1 {
				crash.Summary, found = strings.TrimSuffix(found[n].Summary, " failed")+": "+crash.Summary, found[:n]
			} else if !slices.ContainsFunc(stack, goPlace().MatchString) {
				continue
			}
			found = append(found, locate(crash, stack, goPlace()))
		}
	}
	return found
}

func goFailure(name string, message []string) schema.Finding {
	place := locate(schema.Finding{}, message, goPlace())
	if len(message) > 0 {
		message[0] = goPlace().ReplaceAllString(message[0], "")
	}
	f := failure(name, message)
	f.File, f.Line = place.File, place.Line
	return f
}

// goBuild reads the compiler's errors, which stand under the name of their package.
func goBuild(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		if strings.HasPrefix(line, "# ") {
			found = append(found, located(block(lines, i, func(line string) bool { return unindented(line) && !strings.Contains(line, ".go:") }))...)
		}
	}
	return found
}

var diagnostic = pattern(`^(?:vet: )?((?:[A-Za-z]:)?[^\s:]+\.\w+):(\d+)(?::\d+)?: +(\S.*)`)

// located reads FILE:LINE:COLUMN: MESSAGE, the form of go vet, golangci-lint, flake8, mypy, gcc and many more.
func located(lines []string) []schema.Finding {
	var found []schema.Finding
	for i, line := range lines {
		if m := diagnostic().FindStringSubmatch(line); m != nil && !strings.HasPrefix(m[3], "note:") {
			more := block(lines, i, func(line string) bool { return !strings.HasPrefix(line, "\t") })
			found = append(found, schema.Finding{Summary: m[3], Detail: strings.Join(compact(more), "\n"), File: m[1], Line: number(m[2])})
		}
	}
	return found
}
