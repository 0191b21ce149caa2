package gate

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HEAD moves when a turn makes a commit, and also when it checks out, pulls, merges or rebases onto commits that were there already.
// Only the first is the turn's work. HEAD's reflog tells the two apart.

// maxMoves bounds how far back the reflog is read.
const maxMoves = "1000"

// mergeCommit is the action of a merge that was finished by hand. It both takes up commits and makes one.
const mergeCommit = "commit (merge)"

// A move is one entry of HEAD's reflog.
type move struct {
	to string
	at time.Time
	// action is git's word for it, such as "checkout", "commit (amend)" or "pull --rebase (pick)".
	action string
}

// adopts reports whether the move only took up commits that existed. An action that is not known is taken to have made one.
func (m move) adopts() bool {
	if strings.HasSuffix(m.action, "(continue)") { // A conflict was resolved.
		return false
	}
	verb, _, _ := strings.Cut(strings.TrimPrefix(m.action, "initial "), " ")
	return slices.Contains([]string{"checkout", "pull", "merge", "rebase", "reset", "clone"}, verb)
}

// movesSince lists the moves since HEAD stood at base at the given time, the oldest first. It returns nil if the reflog does not say.
func (c *changes) movesSince(ctx context.Context, base string, since time.Time) []move {
	out, _ := c.git(ctx, "log", "--walk-reflogs", "--no-show-signature", "-n", maxMoves, "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
	var moves []move
	for line := range strings.Lines(string(out)) {
		to, rest, _ := strings.Cut(line, " HEAD@{")
		seconds, subject, _ := strings.Cut(rest, "}")
		action, _, _ := strings.Cut(strings.TrimSpace(subject), ":")
		moves = append(moves, move{to, unixTime(seconds), action})
	}
	start := len(moves)
	if base != "" {
		start = slices.IndexFunc(moves, func(m move) bool { return m.to == base && !m.at.After(since) })
	}
	if start <= 0 || moves[0].to != c.head {
		return nil
	}
	slices.Reverse(moves[:start])
	return moves[:start]
}

func unixTime(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64) // Git prints only digits here.
	return time.Unix(n, 0)
}

// leaveOutAdopted drops the files that differ from the base only through commits that the turn did not make.
// If that cannot be told, all of them stay.
func (c *changes) leaveOutAdopted(ctx context.Context, plan *Plan) error {
	if plan.Base == "" && !plan.FromNothing {
		return nil
	}
	moves := c.movesSince(ctx, plan.Base, plan.Since)
	if !slices.ContainsFunc(moves, func(m move) bool { return m.adopts() || m.action == mergeCommit }) {
		return nil
	}
	from := plan.Base
	if from == "" {
		from = c.emptyTree(ctx)
	}
	made, err := c.madeBy(ctx, from, moves)
	if err != nil {
		return err
	}
	elsewhere, err := c.madeElsewhere(ctx, plan, moves)
	if err != nil {
		return err
	}
	if start := startOfWork(moves); start != "" && len(elsewhere) == 0 && c.base == plan.Base {
		if err := c.compareWith(ctx, start, plan); err != nil {
			return err
		}
	}
	own := sortedSet(made, elsewhere, c.dirty)
	c.files = slices.DeleteFunc(c.files, func(file string) bool {
		// A commit names a submodule, and not the files within it.
		for ; file != "."; file = path.Dir(file) {
			if _, found := slices.BinarySearch(own, file); found {
				return false
			}
		}
		return true
	})
	return nil
}

// Adopted lists the files that differ between base and head only through commits that were not made here since the given time.
// If that cannot be told, it lists none.
func Adopted(ctx context.Context, root, base, head string, since time.Time) []string {
	c := &changes{worktree: worktree(root), head: head}
	moves := c.movesSince(ctx, base, since)
	if base == "" || !slices.ContainsFunc(moves, func(m move) bool { return m.adopts() || m.action == mergeCommit }) {
		return nil
	}
	differing, errDiffering := c.paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head)
	made, errMade := c.madeBy(ctx, base, moves)
	elsewhere, errElsewhere := c.madeElsewhere(ctx, &Plan{Base: base, Since: since}, moves)
	if errDiffering != nil || errMade != nil || errElsewhere != nil {
		return nil
	}
	own := sortedSet(made, elsewhere)
	return slices.DeleteFunc(differing, func(file string) bool {
		_, found := slices.BinarySearch(own, file)
		return found
	})
}

// startOfWork returns the commit that the turn went to before it made any, or nothing if it went to none.
// A reset does not count, since it may leave the files as they were.
func startOfWork(moves []move) (commit string) {
	for _, m := range moves {
		if !m.adopts() || m.action == "reset" {
			break
		}
		commit = m.to
	}
	return commit
}

// compareWith makes a later commit the base, so that the lines which came with it are not taken for the turn's either.
func (c *changes) compareWith(ctx context.Context, commit string, plan *Plan) error {
	files, _, err := c.differing(ctx, commit)
	if err != nil {
		return err
	}
	c.files = slices.DeleteFunc(files, func(file string) bool {
		// A checkout leaves submodules where they were. They then differ from the new commit, though nobody has changed them.
		_, differed := slices.BinarySearch(c.files, file)
		return plan.leavesOut(file) || (!differed && c.inSubmodule(file))
	})
	c.base, c.against = commit, commit
	return nil
}

func (w worktree) inSubmodule(file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if _, err := os.Lstat(w.path(file + "/.git")); err == nil {
			return true
		}
	}
	return false
}

// madeBy lists the files that were changed by those of the moves that made a commit.
func (w worktree) madeBy(ctx context.Context, from string, moves []move) (made []string, err error) {
	for _, m := range moves {
		if !m.adopts() {
			commits := []string{from, m.to}
			if m.action == mergeCommit { // Its own part is what differs from every parent.
				commits = []string{"-c", "--no-commit-id", m.to}
			}
			files, err := w.paths(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only", "--no-renames"}, commits)...)
			if err != nil {
				return nil, err
			}
			made = append(made, files...)
		}
		from = m.to
	}
	return made, nil
}

// madeElsewhere lists the files of the commits that were written during the turn outside this checkout, as in a subagent's worktree.
// One that a remote has may be anybody's, and is left out.
func (w worktree) madeElsewhere(ctx context.Context, plan *Plan, moves []move) ([]string, error) {
	args := []string{"log", "--no-show-signature", "--no-merges", "--format=%H %at", "HEAD", "--not", "--remotes"}
	if plan.Base != "" {
		args = append(args, plan.Base)
	}
	out, err := w.git(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	var commits []string
	for line := range strings.Lines(string(out)) {
		commit, written, _ := strings.Cut(strings.TrimSpace(line), " ")
		madeHere := slices.ContainsFunc(moves, func(m move) bool { return m.to == commit && !m.adopts() })
		if unixTime(written).After(plan.Since) && !madeHere {
			commits = append(commits, commit)
		}
	}
	if len(commits) == 0 {
		return nil, nil
	}
	return w.paths(ctx, slices.Concat([]string{"show", "--no-show-signature", "-z", "--name-only", "--no-renames", "--format="}, commits)...)
}
