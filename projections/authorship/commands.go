package authorship

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// The end of a turn reports what its commands changed, but not which command did. A command that
// fetches text from git or from another file changes lines too, and the agent did not write those.

// fetching is when a session last ran commands that bring text which somebody else may have written.
type fetching struct {
	FromGit, FromFiles schema.Time
}

// fetches is keyed by session/origin.
var fetches = projections.NewTable[fetching](name, "fetch")

func noteFetching(w *projections.Writer, e *schema.Event) {
	if e.Text.Shell == nil || e.Source != schema.SourceHook {
		return
	}
	fromGit := slices.ContainsFunc(e.Text.Shell.Commands, fetchesFromGit)
	fromFiles := slices.ContainsFunc(e.Text.Shell.Commands, copiesFiles)
	if !fromGit && !fromFiles {
		return
	}
	key := projections.Key(e.Session, e.Origin)
	last, _ := fetches.Get(w, key)
	if fromGit {
		last.FromGit = e.Time
	}
	if fromFiles {
		last.FromFiles = e.Time
	}
	fetches.Put(w, key, last)
}

func fetchesFromGit(c shell.Command) bool {
	_, sub, args := c.Subcommand()
	if c.Program == "gh" {
		return sub == "pr" && len(args) > 0 && shell.Listed("checkout merge", args[0].Text)
	}
	given := shell.Syntax{}.Split(args)
	onlyBranches := shell.Listed("checkout switch", sub) && given.Has("-b -c") && len(given.Operands) == 1
	const fetchers = "checkout switch restore reset stash pull merge rebase cherry-pick revert am"
	return c.Program == "git" && shell.Listed(fetchers, sub) && !onlyBranches
}

func copiesFiles(c shell.Command) bool {
	_, sub, _ := c.Subcommand()
	return shell.Listed("cp mv rsync tar unzip curl wget", c.Program) || (c.Program == "git" && sub == "mv")
}

// dateByTurn dates an edit that the end of a turn reported from the start of that turn, so that it precedes the turn's
// commits and its other edits. It reports false if the lines may have been fetched and not written.
func dateByTurn(w *projections.Writer, edit *Edit) bool {
	began := PromptAt(w, edit.Event.Origin, edit.Session, edit.Time).At
	if began != 0 {
		edit.Time = began
	}
	edit.Head = ""
	last, _ := fetches.Get(w, projections.Key(edit.Session, edit.Event.Origin))
	return last.FromGit <= began && (last.FromFiles <= began || edit.Op != schema.EditCreate)
}
