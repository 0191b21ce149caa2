//go:build unix

package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/schema"
)

// turnOf runs a turn in a repository whose branch main has forked from mate, and is behind ahead. It returns the plan for its stop.
func turnOf(t *testing.T, turn string) *Plan {
	const tools = `export GIT_AUTHOR_DATE="$now +0000" GIT_COMMITTER_DATE="$now +0000" GIT_EDITOR=true
		save() { echo "${2:-$1}" >> $1; git add $1; git commit -qm $1; }
		`
	root := t.TempDir()
	sh(t, root, "now=1700000000;"+tools+`git init -qb main; git config user.name dev; git config user.email dev@example.test
		save first; git checkout -qb mate; save theirs; git checkout -q main; save earlier
		git checkout -qb ahead; save news.js '// theirs'; git checkout -q main`)
	plan := &Plan{Root: root, Repository: true, Base: worktree(root).commit(t.Context(), "HEAD"), Since: time.Unix(1700000100, 0)}
	sh(t, root, "now=1700000200;"+tools+turn)
	return plan
}

func TestOnlyTheCommitsThatATurnMakesAreItsChanges(t *testing.T) {
	t.Parallel()
	for turn, want := range map[string]string{
		"git checkout -q mate":                            "",
		"git merge -q ahead":                              "",
		"git merge -q mate":                               "",
		"git pull -q --rebase . mate":                     "",
		"git rebase -q mate":                              "",
		"git reset -q --hard mate":                        "",
		"git checkout -q mate; echo x > new":              "new",
		"git checkout -q mate; save mine":                 "mine",
		"git merge -q ahead; rm news.js":                  "news.js",
		"save mine; git rebase -q mate":                   "mine",
		"save mine; git merge -q mate; save more":         "mine more",
		"git cherry-pick mate":                            "theirs",
		"git reset -q --soft HEAD~; git commit -qm again": "",

		"git checkout -q mate; echo x > new; git add new; git commit -q --amend":                         "new",
		"git checkout -qb side; save mine; git checkout -q main; git merge -q side":                      "mine",
		"git merge -q --no-commit mate; save mended":                                                     "mended",
		"git worktree add -q .git/side; (cd .git/side; save mine); git merge -q side; git merge -q mate": "mine",
		// Without a reflog there is no telling, and nothing goes unchecked.
		"git merge -q ahead; git reflog expire --expire=all --all": "news.js",
	} {
		seen := List(t.Context(), turnOf(t, turn), 50)
		if seen == nil || strings.Join(seen.Changed, " ") != want {
			t.Errorf("%s: got %+v, want %q", turn, seen, want)
		}
	}
}

func TestPulledLinesAreNotTheTurns(t *testing.T) {
	t.Parallel()
	plan := turnOf(t, "git pull -q . ahead; save news.js '// mine'")
	plan.Checks, plan.CommentsMode = []string{schema.CheckComments}, "strict"
	result, release := Run(t.Context(), plan, Host{})
	release()
	if got := result.Violations; len(got) != 1 || fmt.Sprint(got[0].File, ":", got[0].Line) != "news.js:2" {
		t.Errorf("got %+v", got)
	}
}
