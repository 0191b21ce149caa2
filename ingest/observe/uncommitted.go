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
	var paths []string
	for entry := range strings.SplitSeq(string(status), "\x00") {
		// An entry is two letters of status, a space and the path.
		if len(entry) > 3 {
			paths = append(paths, strings.TrimSuffix(entry[3:], "/"))
		}
	}
	return w.uncommitted(paths)
}

func (w *Workspace) uncommitted(paths []string) *schema.Uncommitted {
	if len(paths) > maxUncommittedPaths {
		return nil
	}
	found := new(schema.Uncommitted)
	for _, path := range paths {
		found.Paths = append(found.Paths, schema.PathID(w.Worktree, path))
	}
	return found
}
