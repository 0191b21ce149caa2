package observe

import (
	"context"
	"strings"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema"
)

// Past these limits nothing is recorded, and the handoff goes by whether the commit has moved.
const (
	maxUncommittedPaths = 500
	statusTimeout       = 500 * time.Millisecond
)

// uncommittedFiles looks at the worktree when a session starts, and at both ends of a turn.
func uncommittedFiles(ctx context.Context, o *Observation) {
	e := o.Event
	if !o.Live() || e.Facts.Agent != nil {
		return
	}
	switch e.Kind {
	case schema.SessionStart, schema.PromptSubmit, schema.Stop, schema.TurnFailed:
		e.Facts.Uncommitted = o.Workspace.Uncommitted(ctx)
	}
}

// Uncommitted asks git what differs from the commit. It is nil where git does not tell.
func (w *Workspace) Uncommitted(ctx context.Context) *schema.Uncommitted {
	if !w.IsRepository() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, err := git.Run(ctx, w.Root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	if err != nil {
		return nil
	}
	found := new(schema.Uncommitted)
	for entry := range strings.SplitSeq(string(status), "\x00") {
		// An entry is two letters of status, a space and the path.
		if len(entry) > 3 {
			found.Paths = append(found.Paths, schema.PathID(w.Worktree, strings.TrimSuffix(entry[3:], "/")))
		}
	}
	if len(found.Paths) > maxUncommittedPaths {
		return nil
	}
	return found
}
