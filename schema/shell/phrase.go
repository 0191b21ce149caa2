package shell

import (
	"path"
	"slices"
	"strings"
)

// Runs reports whether any command of the script matches the phrase. A nil script runs nothing.
func (s *Script) Runs(phrase string) bool {
	if s == nil {
		return false
	}
	words := strings.Fields(phrase)
	for i := range s.Commands {
		if s.Commands[i].matches(words) {
			return true
		}
	}
	return false
}

// matches holds a command to a phrase such as "git push" or "go test -race".
// The first word names the program. The other plain words must be its first
// operands, in order, and options may stand anywhere.
func (c *Command) matches(phrase []string) bool {
	for len(phrase) > 0 && slices.Contains(c.Wrappers, phrase[0]) {
		if phrase = phrase[1:]; len(phrase) == 0 {
			return true
		}
	}
	if len(phrase) == 0 || path.Base(phrase[0]) != c.Program {
		return false
	}
	operands := Syntax{Valued: globalOptions(c.Program)}.Split(c.Args).Operands
	afterOption := false
	for _, want := range phrase[1:] {
		given := func(arg Word) bool { return arg.Text == want || strings.HasPrefix(arg.Text, want+"=") }
		isOption := strings.HasPrefix(want, "-")
		switch {
		case !isOption && len(operands) > 0 && operands[0].Text == want:
			operands = operands[1:]
		case !isOption && !afterOption, !slices.ContainsFunc(c.Args, given):
			return false
		}
		afterOption = afterOption || isOption
	}
	return true
}
