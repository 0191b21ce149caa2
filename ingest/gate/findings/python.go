package findings

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

var (
	pytestSection = pattern(`^={3,} (.+?) ={3,}$`)
	pytestHeading = pattern(`^_+ (\S*[^_\s].*?) _+$`)
	pytestPlace   = pattern(`^(\S+\.py):(\d+):`)
	pytestSummary = pattern(`^(?:FAILED|ERROR) (\S+\.py)(?:::(.+?))?(?: - (.*))?$`)
)

// pytest reads the tracebacks, or the short summary where those are switched off.
func pytest(lines []string) []schema.Finding {
	var traced, summed []schema.Finding
	section := ""
	for i, line := range lines {
		if m := pytestSection().FindStringSubmatch(line); m != nil {
			section = m[1]
		} else if m := pytestHeading().FindStringSubmatch(line); m != nil && (section == "FAILURES" || section == "ERRORS") {
			traced = append(traced, pytestFailure(m[1], block(lines, i, func(line string) bool {
				return pytestHeading().MatchString(line) || strings.HasPrefix(line, "===") || strings.HasPrefix(line, "---")
			})))
		} else if m := pytestSummary().FindStringSubmatch(line); m != nil {
			name := strings.ReplaceAll(m[2], "::", ".")
			if name == "" {
				name = "collecting"
			}
			f := failure(name, m[3:])
			f.File = m[1]
			summed = append(summed, f)
		}
	}
	if len(traced) > 0 {
		return traced
	}
	return summed
}

func pytestFailure(name string, traceback []string) schema.Finding {
	var message []string
	for _, line := range traceback {
		if rest, ok := strings.CutPrefix(line, "E "); ok {
			message = append(message, rest)
		}
	}
	innermostFirst := slices.Clone(traceback)
	slices.Reverse(innermostFirst)
	return locate(failure(name, message), innermostFirst, pytestPlace())
}
