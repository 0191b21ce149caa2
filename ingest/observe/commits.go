package observe

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

var (
	// commitLine matches what git prints of a new commit: "[main (root-commit) 1a2b3c4] Add a parser".
	commitLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\[(detached HEAD|[^\s\]]+)(?: \([^)]+\))? ([0-9a-f]{7,64})\] (.*)`)
	})
	// hereSubject matches the first line of a message that is given as a here-document.
	hereSubject = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bcommit\b.*<<.*\n\s*(.+)`) })
	// commitTrouble matches what git and its hooks print when no commit is made.
	commitTrouble = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)nothing (added )?to commit|no changes added|\bfailed\b|\b(error|fatal):`)
	})
)

// commitsMade records the commits that a finished command made.
func commitsMade(_ context.Context, o *Observation) {
	const maxCommits = 50
	e := o.Event
	if e.Text.Shell == nil || !e.Kind.AfterAction() {
		return
	}
	commits, subject := false, ""
	for _, c := range e.Text.Shell.Commands {
		if _, sub, args := c.Subcommand(); c.Program == "git" && shell.Listed("commit cherry-pick revert", sub) {
			commits = true
			if sub == "commit" {
				subject = subjectOf(args, e.Text.Command)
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
	// Git's own line is often hidden, by --quiet, a pipe or a wrapper. So may its exit code be.
	if e.Text.Commits == nil && subject != "" && e.Kind == schema.ShellAfter && !commitTrouble().MatchString(e.Text.Output) {
		e.Text.Commits = []schema.Commit{{Subject: subject}}
	}
}

// subjectOf reads the subject from the arguments of `git commit`, or else from the command line that holds them.
func subjectOf(args []shell.Word, command string) string {
	given := shell.Syntax{Valued: "-m --message -F --file"}.Split(args)
	if given.Has("--dry-run") {
		return ""
	}
	if messages := given.Values("-m --message"); len(messages) > 0 && messages[0].State != shell.Unknown {
		subject, _, _ := strings.Cut(messages[0].Text, "\n")
		return subject
	}
	if match := hereSubject().FindStringSubmatch(command); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}
