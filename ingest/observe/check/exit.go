package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// harmless commands are not suspected when a line fails, unless the shell is seen to complain.
const harmless = "cd pushd popd Set-Location echo printf set export unset source . true sleep mkdir pwd date clear " +
	"tail head tee cat sort uniq cut tr wc exit false"

func (n *node) last() *node { return n.parts[len(n.parts)-1] }

// exited draws what follows from the node's exit code.
func (n *node) exited(code int) {
	if code == 0 {
		n.succeed()
	} else {
		n.failed = true
	}
}

func (n *node) succeed() {
	switch n.joint {
	case single:
		n.step.succeeded = true
	case or:
		if n.last().givesUp() {
			n.parts[0].succeed()
		}
	case and, pipe, sequence:
		for _, part := range n.parts {
			// errexit lets the left side of && fail, and the right side then never ran.
			excused := n.joint == sequence && part.joint == and
			if part == n.last() || n.joint == and || (n.strict && !excused) {
				part.succeed()
			}
		}
	}
}

// givesUp recognises `exit 1`, alone or at the end of a block.
func (n *node) givesUp() bool {
	if n.joint == sequence || n.joint == and {
		return n.last().givesUp()
	}
	if n.step == nil {
		return false
	}
	c := n.step.command
	return c.Program == "false" || (c.Program == "exit" && len(c.Args) == 1 && c.Args[0].Text != "0")
}

// suspects lists the commands whose failure would have made the node fail. A nil entry is one that cannot be named.
func (n *node) suspects() []*step {
	switch {
	case n.joint == single:
		return []*step{n.step}
	case n.joint == detached:
		return []*step{nil}
	case n.joint == or:
		return n.parts[0].suspects()
	case n.joint != and && !n.strict:
		return n.last().suspects()
	}
	var all []*step
	for _, part := range n.parts {
		all = append(all, part.suspects()...)
	}
	return all
}

// blame finds the check behind each failure that the output has not explained.
func (n *node) blame(out *output) {
	for _, part := range n.parts {
		part.blame(out)
	}
	if !n.failed || out.shellComplained {
		return
	}
	suspects := slices.DeleteFunc(n.suspects(), func(s *step) bool {
		return s != nil && (s.succeeded || shell.Listed(harmless, s.command.Program))
	})
	if slices.ContainsFunc(suspects, func(s *step) bool { return s != nil && s.result == schema.CheckFail }) {
		return
	}
	// A sole suspect has failed whatever it printed, as when tests pass and their coverage falls short.
	if len(suspects) > 1 {
		suspects = slices.DeleteFunc(suspects, func(s *step) bool { return s != nil && s.result == schema.CheckPass })
	}
	if len(suspects) == 0 || slices.ContainsFunc(suspects, func(s *step) bool { return s == nil || s.check == nil }) {
		return
	}
	suspects[0].result, suspects[0].shared = schema.CheckFail, len(suspects) > 1
}

// steps lists the node's commands in order.
func (n *node) steps() []*step {
	if n.step != nil {
		return []*step{n.step}
	}
	var all []*step
	for _, part := range n.parts {
		all = append(all, part.steps()...)
	}
	return all
}

// heedResults passes the checks on the left of && when the right side is seen to have run.
func (n *node) heedResults() {
	ran := func(s *step) bool { return (s.result != "" && !s.shared) || len(s.echoed) > 0 }
	if n.joint == and && slices.ContainsFunc(n.last().steps(), ran) {
		left := n.parts[0]
		failed := func(s *step) bool { return s != nil && s.result == schema.CheckFail }
		if !slices.ContainsFunc(left.suspects(), failed) {
			left.succeed()
		}
		for _, s := range left.steps() {
			if s.check != nil && s.succeeded && s.result == "" {
				s.result = s.resultOfExitZero()
			}
		}
	}
	for _, part := range n.parts {
		part.heedResults()
	}
}

// markSkipped notes the commands on the right of an && whose left side failed.
func (n *node) markSkipped() {
	failed := func(s *step) bool { return s != nil && s.result == schema.CheckFail }
	if n.joint == and && slices.ContainsFunc(n.parts[0].suspects(), failed) {
		for _, s := range n.last().steps() {
			s.skipped = true
		}
	}
	for _, part := range n.parts {
		part.markSkipped()
	}
}

// heedEchoes learns exit codes from what the line itself prints, as in `check && echo ok` and `check; echo "exit $?"`.
func (n *node) heedEchoes(out *output, command string) {
	for i, part := range n.parts {
		part.heedEchoes(out, command)
		text, isEcho := part.echoed()
		if i == 0 || !isEcho {
			continue
		}
		before := n.parts[i-1]
		switch printed := strings.Count(command, text) == 1 && slices.Contains(out.lines, text); {
		case n.joint == sequence:
			before.heedStatus(out, command, text)
		case n.joint == and && printed:
			before.succeed()
		case n.joint == or && printed:
			before.failed = true
		}
	}
}

// echoed returns what the node prints first, as it was written, if it begins with an echo.
func (n *node) echoed() (text string, isEcho bool) {
	if n.joint == sequence || n.joint == and {
		return n.parts[0].echoed()
	}
	if n.step == nil || n.step.command.Program != "echo" || n.step.redirected {
		return "", false
	}
	text = strings.TrimSpace(strings.TrimPrefix(n.step.text, "echo"))
	text = strings.TrimSpace(strings.NewReplacer(`"`, "", `'`, "").Replace(text))
	return text, text != ""
}

// heedStatus reads the node's exit code from the line that the echo after it printed.
func (n *node) heedStatus(out *output, command, echo string) {
	for _, variable := range []string{"$?", "${PIPESTATUS[0]}", "${pipestatus[1]}"} {
		before, after, found := strings.Cut(echo, variable)
		if !found || strings.Count(command, echo) > 1 {
			continue
		}
		pattern, err := regexp.Compile(`^` + regexp.QuoteMeta(before) + `(\d{1,3})` + regexp.QuoteMeta(after) + `$`)
		if err != nil {
			return
		}
		for variable != "$?" && n.joint == and {
			n = n.last()
		}
		for variable != "$?" && n.joint == pipe {
			n = n.parts[0]
		}
		for _, line := range slices.Backward(out.lines) {
			if match := pattern.FindStringSubmatch(line); match != nil {
				if code, _ := strconv.Atoi(match[1]); !interrupted(code) { // The pattern admits only digits.
					n.exited(code)
				}
				return
			}
		}
	}
}
