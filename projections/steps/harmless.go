package steps

import (
	"slices"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

const (
	// readers change no file of a worktree, unless their output is redirected.
	readers = "cd pwd ls tree cat head tail wc grep rg echo printf sleep which test [ true diff stat file du ps cut tr jq"
	// gitReaders are git's subcommands that change none.
	gitReaders = "status diff log show blame grep rev-parse ls-files fetch push add"
	// testers run tests, for minutes on end in which the person may well edit. A test that rewrites files is asked to.
	testers     = "pytest jest vitest rspec phpunit"
	testDrivers = "go cargo npm pnpm yarn bun make dotnet mix"
	rewriting   = "-u -update --update --updateSnapshot --update-snapshots --snapshot-update"
)

// harmless reports whether a call is a command that is not expected to change any file.
func harmless(e *schema.Event) bool {
	script := e.Text.Shell
	if script == nil || script.Broken || len(script.Commands) == 0 {
		return false
	}
	for i := range script.Commands {
		c := &script.Commands[i]
		if !reads(c) || slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Op != shell.Read }) {
			return false
		}
	}
	return true
}

func reads(c *shell.Command) bool {
	if c.Local {
		return false
	}
	if shell.Listed(readers, c.Program) {
		return true
	}
	_, subcommand, _ := c.Subcommand()
	if c.Program == "git" {
		return shell.Listed(gitReaders, subcommand)
	}
	tests := shell.Listed(testers, c.Program) || subcommand == "test" && shell.Listed(testDrivers, c.Program)
	return tests && !slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return shell.Listed(rewriting, arg.Text) })
}
