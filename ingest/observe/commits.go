package observe

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// commitLine matches what git prints of a new commit: "[main (root-commit) 1a2b3c4] Add a parser".
var commitLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[(detached HEAD|[^\s\]]+)(?: \([^)]+\))? ([0-9a-f]{7,64})\] (.*)`)
})

// commitsMade records the commits that a finished command made.
func commitsMade(_ context.Context, o *Observation) {
	const maxCommits = 50
	e := o.Event
	if e.Text.Shell == nil || !e.Kind.AfterAction() {
		return
	}
	commits, subject := false, ""
	for i := range e.Text.Shell.Commands {
		c := &e.Text.Shell.Commands[i]
		if _, sub, args := c.Subcommand(); c.Program == "git" && shell.Listed("commit cherry-pick revert", sub) {
			commits = true
			given := shell.Syntax{Valued: "-m --message"}.Split(args)
			if messages := given.Values("-m --message"); sub == "commit" && given.Has("-q --quiet") && len(messages) > 0 {
				subject, _, _ = strings.Cut(messages[0].Text, "\n")
			}
		}
	}
	if !commits {
		return
	}
	for _, match := range commitLine().FindAllStringSubmatch(e.Text.Output, maxCommits) {
		made := schema.Commit{Branch: match[1], Hash: match[2], Subject: strings.TrimSpace(match[3])}
		e.Text.Commits = append(e.Text.Commits, made)
	}
	if e.Text.Commits == nil && subject != "" && e.Kind == schema.ShellAfter {
		e.Text.Commits = []schema.Commit{{Subject: subject}}
	}
}
