package gate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/schema/policy"
)

const (
	maxHashedFiles = 400
	maxHashedBytes = 12 << 20
)

// worktree runs git in one checkout.
type worktree string

func (w worktree) git(ctx context.Context, args ...string) ([]byte, error) {
	return git.Run(ctx, string(w), args...)
}

// word runs a command that prints one word; it is empty if the command fails.
func (w worktree) word(ctx context.Context, args ...string) string {
	out, _ := w.git(ctx, args...)
	return string(bytes.TrimSpace(out))
}

func (w worktree) commit(ctx context.Context, name string) string {
	return w.word(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
}

func (w worktree) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := w.git(ctx, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// changes is how a worktree differs from a commit.
type changes struct {
	worktree
	// base is the commit, or empty; against is the same as something that git can compare with.
	base, against, head string
	files, untracked    []string
	// dirty are the files that differ from HEAD. One that was committed and then put back is here, but not among files.
	dirty []string
}

func listChanges(ctx context.Context, plan *Plan) (*changes, error) {
	c := &changes{worktree: worktree(plan.Root)}
	c.head = c.commit(ctx, "HEAD")
	c.base = c.chooseBase(ctx, plan)
	if c.against = c.base; c.base == "" {
		c.against = c.word(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	var err error
	if c.untracked, err = c.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard"); err != nil {
		return nil, err
	}
	if c.dirty, err = c.differing(ctx, c.against); err != nil {
		return nil, err
	}
	c.files = slices.DeleteFunc(slices.Clone(c.dirty), func(file string) bool {
		return strings.HasPrefix(file, policy.Dir+"/") || slices.Contains(plan.Ignored, file) || plan.Only != nil && !slices.Contains(plan.Only, file)
	})
	if c.head != c.base && c.head != "" {
		c.dirty, err = c.differing(ctx, c.head)
	}
	return c, err
}

func (c *changes) chooseBase(ctx context.Context, plan *Plan) string {
	base := c.head
	if plan.FromNothing {
		base = ""
	} else if plan.Base != "" && plan.Base != c.head {
		// A base that was rebased away and collected leaves HEAD.
		if known := c.commit(ctx, plan.Base); known != "" {
			base = known
		}
	}
	if plan.Unpushed {
		pushed := c.word(ctx, "merge-base", "HEAD", "@{upstream}")
		if pushed != "" && (base == "" || c.word(ctx, "merge-base", base, pushed) == base) {
			base = pushed
		}
	}
	return base
}

// differing lists, in order, what differs from a commit on disk or in the index, and what is untracked.
func (c *changes) differing(ctx context.Context, commit string) ([]string, error) {
	onDisk, err := c.paths(ctx, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--")
	if err != nil {
		return nil, err
	}
	staged, err := c.paths(ctx, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--cached", "--")
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(onDisk, staged, c.untracked)))), err
}

func (c *changes) path(file string) string {
	return filepath.Join(string(c.worktree), filepath.FromSlash(file))
}

// content hashes HEAD and every file that differs from it. It is empty unless all could be read:
// a hash of some inputs would be the real hash of a worktree that had only those.
func (c *changes) content() string {
	if len(c.dirty) > maxHashedFiles {
		return ""
	}
	hash, total := sha256.New(), int64(0)
	fmt.Fprintf(hash, "%q", c.head)
	for _, file := range c.dirty {
		info, err := os.Lstat(c.path(file))
		var data []byte
		switch {
		case errors.Is(err, fs.ErrNotExist):
			fmt.Fprintf(hash, "%q deleted", file)
			continue
		case err != nil:
			return ""
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = os.Readlink(c.path(file))
			data = []byte(target)
		case !info.Mode().IsRegular() || total+info.Size() > maxHashedBytes:
			return ""
		default:
			data, err = os.ReadFile(c.path(file))
		}
		if total += int64(len(data)); err != nil {
			return ""
		}
		fmt.Fprintf(hash, "%q %v %x", file, info.Mode(), sha256.Sum256(data))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// code returns the changed files that are code or tests.
func (c *changes) code(prefixes []string) []string {
	return slices.DeleteFunc(slices.Clone(c.files), func(file string) bool {
		return len(prefixes) > 0 && !policy.Under(file, prefixes) && !isTest(file)
	})
}

func isTest(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "test_") || strings.Contains(name, "_test.") || strings.Contains(name, ".test.") ||
		strings.Contains(name, ".spec.") || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return dir == "test" || dir == "tests" || dir == "__tests__"
	})
}
