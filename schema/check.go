package schema

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// CheckKind is what a check finds out.
type CheckKind string

// The kinds of check.
const (
	CheckTest   CheckKind = "test"
	CheckLint   CheckKind = "lint"
	CheckTypes  CheckKind = "types"
	CheckFormat CheckKind = "format"
	CheckBuild  CheckKind = "build"
	// CheckMixed is a script such as `make check`, whose name does not say which of these it runs.
	CheckMixed CheckKind = "mixed"
)

// CheckResult is how a check came out.
type CheckResult string

// The results of a check.
const (
	CheckPass CheckResult = "pass"
	CheckFail CheckResult = "fail"
	// CheckUnknown means that neither the exit code nor the output settles it.
	CheckUnknown CheckResult = "unknown"
)

// Check is one run of a command that tests, lints or builds.
type Check struct {
	// ID is equal for two runs that ask for the same thing, however their output is piped or formatted.
	ID     string      `msgpack:"id" json:"id"`
	Kind   CheckKind   `msgpack:"kind,omitempty" json:"kind,omitempty"`
	Result CheckResult `msgpack:"result" json:"result"`
	// Tool is the program that did the checking. It is empty for a script whose output does not show it.
	Tool     string `msgpack:"tool,omitempty" json:"tool,omitempty"`
	Language string `msgpack:"language,omitempty" json:"language,omitempty"`
	// Scope lists the paths that were checked, relative to the worktree. Each includes what lies below it,
	// unless it ends in "/.". A path outside the worktree is given as "@" and a fingerprint.
	Scope []string `msgpack:"scope,omitempty" json:"scope,omitempty"`
	// Only fingerprints whatever narrowed the run within its scope, such as a test's name.
	Only string `msgpack:"only,omitempty" json:"only,omitempty"`
	// With fingerprints each thing that the run included and a plain one leaves out, such as a build tag.
	With []string `msgpack:"with,omitempty" json:"with,omitempty"`
	// Stashed marks a run between `git stash` and `git stash pop`, which says nothing of the work in hand.
	Stashed bool `msgpack:"stashed,omitempty" json:"stashed,omitempty"`
	// From and To are the bytes of Text.Command that spell the check. To is zero if it takes the whole line to say what failed.
	From int `msgpack:"from,omitempty" json:"from,omitempty"`
	To   int `msgpack:"to,omitempty" json:"to,omitempty"`
	// Dir is the folder of the worktree that it ran in, unless that is the top.
	Dir string `msgpack:"dir,omitempty" json:"dir,omitempty"`
}

// Covers reports whether c checks all that other does, so that its result takes the place of other's.
func (c Check) Covers(other Check) bool {
	if c.ID == other.ID {
		return true
	}
	// These tools compile what they test.
	compiles := c.Kind == CheckTest && other.Kind == CheckBuild && c.Tool == other.Tool && shell.Listed("go cargo dotnet", c.Tool)
	switch {
	case len(other.Scope) == 0, c.Kind != other.Kind && !compiles:
		return false
	case differ(c.Tool, other.Tool), differ(c.Language, other.Language):
		return false
	case c.Only != "" && c.Only != other.Only:
		return false
	}
	for _, extra := range other.With {
		if !slices.Contains(c.With, extra) {
			return false
		}
	}
	for _, path := range other.Scope {
		if !slices.ContainsFunc(c.Scope, func(dir string) bool { return holdsPath(dir, path) }) {
			return false
		}
	}
	return true
}

// differ reports whether two names are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

func holdsPath(dir, path string) bool {
	return dir == path || strings.HasPrefix(path, dir+"/") || (dir == "." && !strings.HasPrefix(path, "@"))
}

// Checks lists the checks that a finished command ran, in order.
func (e *Event) Checks() []Check {
	effect := e.Facts.Effect
	switch {
	case effect == nil || e.Facts.Tool == nil:
		return nil
	case effect.Check && len(effect.Checks) == 0:
		return []Check{{ID: e.Facts.Tool.CommandID, Result: e.resultByExitCode()}}
	}
	return effect.Checks
}

// CommandOf spells one of the event's checks without its pipes, so that it can be run again from the top of the worktree.
func (e *Event) CommandOf(c Check) string {
	command := e.Text.Command
	if c.From < 0 || c.To <= c.From || c.To > len(command) || e.commandIsExcerpt() {
		return command
	}
	command = command[c.From:c.To]
	switch {
	case c.Dir == "":
		return command
	case strings.ContainsAny(c.Dir, " '\"$`\\;&|()<>*?"):
		return "cd '" + strings.ReplaceAll(c.Dir, "'", `'\''`) + "' && " + command
	}
	return "cd " + c.Dir + " && " + command
}

func (e *Event) commandIsExcerpt() bool {
	return slices.ContainsFunc(e.Facts.Content, func(c ContentRef) bool { return c.Field == "command" })
}

// resultByExitCode judges an event that was logged without results. Its exit code counts only if it is that of every command in it.
func (e *Event) resultByExitCode() CheckResult {
	command, exit := e.Text.Command, e.Facts.Tool.Exit
	if command == "" || e.commandIsExcerpt() || exit == nil {
		return CheckUnknown
	}
	commands := slices.DeleteFunc(shell.Parse(command, shell.Place{}).Commands, func(c shell.Command) bool {
		return shell.Listed("sh bash zsh dash", c.Program) && slices.ContainsFunc(c.Args, isInlineFlag)
	})
	switch {
	case len(commands) == 0 || len(shell.Succeeded(command).Commands) < len(commands):
		return CheckUnknown
	case e.Kind == ToolFailure:
		return CheckFail
	}
	return CheckPass
}

// isInlineFlag recognises a shell's -c, also among other letters.
func isInlineFlag(arg shell.Word) bool {
	return strings.HasPrefix(arg.Text, "-") && strings.HasSuffix(arg.Text, "c")
}
