package git

import (
	"context"
	"path/filepath"
)

// Committed reports whether HEAD holds a file just as it is on disk. It is false if git cannot tell.
func Committed(ctx context.Context, root, file string) bool {
	// Asking from the file's own directory reaches into submodules.
	dir, name := filepath.Split(filepath.Join(root, filepath.FromSlash(file)))
	status, err := Run(ctx, dir, "--literal-pathspecs", "status", "--porcelain", "--ignored", "--untracked-files=all", "--", name)
	return err == nil && len(status) == 0
}
