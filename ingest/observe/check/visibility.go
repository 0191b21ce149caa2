package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// A visibility is how much of a check's output the commands after it let through.
type visibility struct {
	// stderr says that errors went the same way as the rest.
	stderr bool
	// head and tail are the most lines that were kept from the start and from the end. Zero means no limit.
	head, tail int
	// filters are the searches that picked lines.
	filters []filter
	// opaque says that it went through a program whose effect is not known.
	opaque bool
}

// A filter is a search such as grep. Its pattern is nil if it could not be read.
type filter struct {
	pattern  *regexp.Regexp
	inverted bool
}

func isFilter(c shell.Command) bool {
	return shell.Listed("head tail grep egrep fgrep rg sed awk Select-String Select-Object", c.Program)
}

func (v *visibility) passThrough(steps []*step) {
	for _, s := range steps {
		args := texts(s.command.Args)
		switch program := s.command.Program; {
		case program == "head", program == "Select-Object" && slices.Contains(args, "-First"):
			v.head = tighter(v.head, lineLimit(args))
		case program == "tail", program == "Select-Object" && slices.Contains(args, "-Last"):
			v.tail = tighter(v.tail, lineLimit(args))
		case program == "Select-String":
			v.filters = append(v.filters, selectString(s.command.Args))
		case shell.Listed("grep egrep fgrep rg", program):
			given := shell.Syntax{Valued: "-A -B -C -m -e -f --regexp"}.Split(s.command.Args)
			v.filters = append(v.filters, grep(program, given))
			v.opaque = v.opaque || given.Has("-o -m -f --only-matching --max-count --file")
		case !shell.Listed("tee cat less more Select-Object Out-String Tee-Object", program):
			v.opaque = true
		}
	}
}

// showsAnything says that a check which printed anything would have been seen to.
func (v *visibility) showsAnything() bool {
	return v.head == 0 && len(v.filters) == 0 && !v.opaque
}

// hidesFailureOf reports whether a filter would have dropped the lines by which a tool says that it failed.
func (v *visibility) hidesFailureOf(d *dialect) bool {
	return slices.ContainsFunc(v.filters, func(f filter) bool {
		return len(d.failure) == 0 || slices.ContainsFunc(d.failure, f.drops)
	})
}

func (f filter) drops(line string) bool {
	return f.pattern == nil || f.pattern.MatchString(line) == f.inverted
}

// fromBasic rewrites a basic regular expression, in which these operators are the ones with a backslash.
var fromBasic = strings.NewReplacer(`\\`, `\\`,
	`\|`, `|`, `\(`, `(`, `\)`, `)`, `\+`, `+`, `\?`, `?`, `\{`, `{`, `\}`, `}`,
	`|`, `\|`, `(`, `\(`, `)`, `\)`, `+`, `\+`, `?`, `\?`, `{`, `\{`, `}`, `\}`)

func grep(program string, given shell.Arguments) filter {
	words := given.Values("-e --regexp")
	if len(words) == 0 {
		words = given.Operands[:min(1, len(given.Operands))]
	}
	if len(words) == 0 || slices.ContainsFunc(words, func(w shell.Word) bool { return w.State == shell.Unknown }) {
		return filter{}
	}
	patterns := texts(words)
	for i, pattern := range patterns {
		if program == "fgrep" || given.Has("-F --fixed-strings") {
			patterns[i] = regexp.QuoteMeta(pattern)
		} else if program == "grep" && !given.Has("-E -P --extended-regexp --perl-regexp") {
			patterns[i] = fromBasic.Replace(pattern)
		}
	}
	pattern := "(?:" + strings.Join(patterns, "|") + ")"
	if given.Has("-x --line-regexp") {
		pattern = "^" + pattern + "$"
	} else if given.Has("-w --word-regexp") {
		pattern = `(?:^|\W)` + pattern + `(?:\W|$)`
	}
	return newFilter(pattern, given.Has("-i --ignore-case"), given.Has("-v --invert-match"))
}

func selectString(args []shell.Word) filter {
	options := texts(args)
	at := slices.Index(options, "-Pattern") + 1
	if at == 0 {
		at = slices.IndexFunc(options, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	}
	if at < 0 || at == len(args) || args[at].State == shell.Unknown || slices.Contains(options, "-SimpleMatch") {
		return filter{}
	}
	// PowerShell puts commas between several patterns.
	pattern := strings.ReplaceAll(strings.TrimSuffix(options[at], ","), ",", "|")
	return newFilter(pattern, !slices.Contains(options, "-CaseSensitive"), slices.Contains(options, "-NotMatch"))
}

func newFilter(pattern string, ignoreCase, inverted bool) filter {
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	compiled, _ := regexp.Compile(pattern) // One that Go cannot read is taken to drop anything.
	return filter{compiled, inverted}
}

func tighter(limit, lines int) int {
	if limit == 0 {
		return lines
	}
	return min(limit, lines)
}

// lineLimit reads the count that head or tail was given.
// A count of bytes, or of lines to skip, is taken for one line, which any output reaches.
func lineLimit(args []string) int {
	const byDefault = 10
	for _, arg := range args {
		if strings.HasPrefix(arg, "-c") || strings.HasPrefix(arg, "--bytes") || strings.Contains(arg, "+") {
			return 1
		}
		if lines, err := strconv.Atoi(strings.TrimLeft(arg, "-=lines")); err == nil {
			return max(1, lines)
		}
	}
	return byDefault
}
