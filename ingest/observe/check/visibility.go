package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// A visibility is how much of a check's output the commands after it let through.
type visibility struct {
	// stderr says that errors went the same way as the rest.
	stderr bool
	// head is the most lines that were kept from the start. Zero means no limit.
	head int
	// filtered says that lines were picked by a pattern, and hidesFailures that a failure's would not have been.
	filtered, hidesFailures bool
	// opaque says that it went through a program whose effect is not known.
	opaque bool
}

func isFilter(c shell.Command) bool {
	return shell.Listed("head grep egrep rg sed awk Select-String Select-Object", c.Program)
}

func (v *visibility) passThrough(steps []*step) {
	for _, s := range steps {
		args := texts(s.command.Args)
		switch program := s.command.Program; {
		case program == "head", program == "Select-Object" && slices.Contains(args, "-First"):
			if lines := lineLimit(args); v.head == 0 || lines < v.head {
				v.head = lines
			}
		case shell.Listed("grep egrep rg Select-String", program):
			given := shell.Syntax{Valued: "-A -B -C -m"}.Split(s.command.Args)
			words := strings.ToLower(strings.Join(args, " "))
			namesFailure := strings.Contains(words, "fail") || strings.Contains(words, "error")
			inverted := program != "Select-String" && given.Has("-v --invert-match")
			v.filtered = true
			keepsFailures := namesFailure != inverted
			v.hidesFailures = v.hidesFailures || !keepsFailures
			v.opaque = v.opaque || (program != "Select-String" && given.Has("-o -m"))
		case !shell.Listed("tail tee cat less more Select-Object Out-String Tee-Object", program):
			v.opaque = true
		}
	}
}

// lineLimit reads the count that head was given. A count of bytes is taken for one line, which any output reaches.
func lineLimit(args []string) int {
	const byDefault = 10
	for _, arg := range args {
		if strings.HasPrefix(arg, "-c") || strings.HasPrefix(arg, "--bytes") {
			return 1
		}
		if lines, err := strconv.Atoi(strings.TrimLeft(arg, "-=lines")); err == nil {
			return max(1, lines)
		}
	}
	return byDefault
}
