package gate

import "context"

// Git asks git about a worktree, with the same care as for a gate.
func Git(ctx context.Context, root string, args ...string) ([]byte, error) {
	return worktree(root).git(ctx, args...)
}
