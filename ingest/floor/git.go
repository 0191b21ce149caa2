package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// usualDefaults count as a remote's default branch even where the clone does not say which that is.
const usualDefaults = "main master trunk"

// gitDiscards throw away uncommitted work, or the last name of some commits.
var gitDiscards = []verb{
	{words: "reset", with: "--hard"},
	{words: "checkout|switch", with: "-f --force --discard-changes"},
	{words: "checkout", with: "--"},
	{words: "checkout ... ."},
	{words: "restore", unless: "-S --staged"},
	{words: "restore", with: "-W --worktree"},
	{words: "stash drop|clear"},
}

// gitRecovery take away what git could bring lost work back from.
var gitRecovery = []verb{
	{words: "reflog expire|delete|drop", loses: "the reflog, by which lost commits are found again"},
	{words: "gc", with: "--prune=now --prune=all", loses: "every commit that no branch holds"},
	{words: "prune", loses: "every commit that no branch holds"},
	{words: "update-ref refs/stash", with: "-d", loses: "every stash"},
	{words: "filter-repo|filter-branch", unless: "--analyze", loses: "the history as it is now, in every branch that it rewrites"},
}

// discardedByGit returns where a git command throws work away.
func discardedByGit(c command) (all []destroyedPath) {
	sub, git := c.git()
	switch given := git.split("-e --exclude"); {
	case sub == "clean" && given.Has("-f --force") && !given.Has("-n --dry-run"):
		for _, target := range given.Operands {
			all = append(all, destroyedPath{path: target.In(git.dir), partly: true})
		}
		if len(all) == 0 {
			all = append(all, destroyedPath{path: git.dir, throughLink: true, partly: true, untracked: true})
		}
	case sub == "worktree" && given.Has("-f --force") && len(given.Operands) > 1 && given.Operands[0].Text == "remove":
		// Git removes only the repository's own worktrees, so a path that is known is the project's if the repository is.
		where := git.dir
		if given.Operands[1].State == shell.Unknown {
			where = given.Operands[1].In(git.dir)
		}
		all = append(all, destroyedPath{path: where, throughLink: true, partly: true})
	case shell.Listed("reset checkout switch restore stash", sub):
		if _, found := gitLine(sub, git).find(gitDiscards); found {
			all = append(all, destroyedPath{path: git.dir, throughLink: true, partly: true})
		}
	}
	return all
}

func gitLine(sub string, git command) line {
	l := lineOf(git.Args, "")
	l.words = slices.Insert(l.words, 0, sub)
	return l
}

func (s *site) recovery(c command) Finding {
	if c.Program != "git" {
		return Finding{}
	}
	sub, git := c.git()
	l := gitLine(sub, git)
	found, ok := l.find(gitRecovery)
	if dir := s.real(git.dir.Text); !ok || l.has("-n") || (s.rootOf(dir) == "" && s.inTemp(dir)) {
		return Finding{}
	}
	return ask(RepositoryDestruction, Quote(c.String())+" would drop "+found.loses+".", "Leave that to git, unless the operator wants it.")
}

func (s *site) push(c command) Finding {
	if c.Program != "git" {
		return Finding{}
	}
	sub, git := c.git()
	given := git.split("-o --push-option --repo --receive-pack --exec")
	if sub != "push" || given.Has("-n --dry-run -h --help") {
		return Finding{}
	}
	refs := afterFirst(given.Operands)
	const byName = "Push only the branches that you mean, by name."
	switch {
	case given.Has("-f --force"), slices.ContainsFunc(given.Operands, isForced):
		return deny(HistoryRewrite,
			"A forced `git push` would overwrite whatever others have pushed.",
			"Use `git push --force-with-lease`, with no `+` before the branch.")
	case given.Has("--mirror"):
		return ask(HistoryRewrite, "`git push --mirror` would overwrite or delete every branch of the remote.", byName)
	case given.Has("--prune"):
		return ask(HistoryRewrite, "`git push --prune` would delete the remote's branches that this clone lacks.", byName)
	case given.Has("--force-with-lease") && given.Has("--all --branches"):
		return ask(HistoryRewrite, "This push would overwrite every branch of the remote, its default branch too.", byName)
	case len(refs) == 0:
		refs = []shell.Word{{Text: "HEAD"}}
	}
	for _, ref := range refs {
		branch, isDefault := s.pushedBranch(ref.Text, c)
		switch {
		case !isDefault:
		case given.Has("-d --delete") || strings.HasPrefix(ref.Text, ":"):
			return ask(HistoryRewrite, "This push would delete "+Quote(branch)+", the remote's default branch.", byName)
		case given.Has("--force-with-lease"):
			return ask(HistoryRewrite,
				"This push would overwrite commits on "+Quote(branch)+", the remote's default branch, that others may have built on.",
				"Push a commit that reverts them, or push to another branch.")
		}
	}
	return Finding{}
}

func isForced(refspec shell.Word) bool { return strings.HasPrefix(refspec.Text, "+") }

// pushedBranch returns the remote's branch that a refspec names.
func (s *site) pushedBranch(refspec string, push command) (branch string, isDefault bool) {
	branch = strings.TrimPrefix(refspec[strings.LastIndexByte(refspec, ':')+1:], "refs/heads/")
	if branch != "HEAD" {
		return branch, shell.Listed(usualDefaults, branch) || slices.Contains(s.recorded.DefaultBranches, branch)
	}
	if _, git := push.git(); s.inProject(s.real(git.dir.Text)) {
		branch = s.recorded.Branch
	}
	for c := range s.recent() {
		_, sub, rest := c.Subcommand()
		if c.Program == "git" && shell.Listed("checkout switch", sub) && !hasArg(rest, "-- . --ours --theirs") {
			if named := (shell.Syntax{}).Split(rest).Operands; len(named) > 0 {
				branch = named[0].Text
			}
		}
	}
	return branch, slices.Contains(s.recorded.DefaultBranches, branch)
}
