// Package git asks the git program about a worktree, and leaves the repository as it was.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const maxOutputBytes = 64 << 20

// Run returns what git prints when run in dir.
//
// It starts no monitor that the repository's configuration names, and takes no lock that an agent's own git could meet.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Feed(ctx, dir, nil, args...)
}

// Feed is Run for a command that reads its standard input.
func Feed(ctx context.Context, dir string, input io.Reader, args ...string) ([]byte, error) {
	careful := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false"}
	cmd := exec.CommandContext(ctx, "git", append(careful, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), namesAnotherRepository)
	// In a partial clone git would otherwise fetch what it lacks, and store that in the repository.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1")
	var stdout bounded
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.data, nil
}

// namesAnotherRepository finds the variables that a daemon inherits when a git hook started it.
func namesAnotherRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE" || name == "GIT_COMMON_DIR"
}

// bounded is a buffer that refuses to grow without end.
type bounded struct{ data []byte }

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxOutputBytes {
		return 0, errors.New("its output is too large")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
