package capsule

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/schema"
)

const (
	maxUncommitted = 1000
	maxHashedBytes = 32 << 20
)

func rootID(ws *observe.Workspace) string { return schema.ID("root", ws.Root) }

// relative gives the path of a file within the worktree; empty if it is elsewhere.
func relative(ws *observe.Workspace, file string) string {
	if file == "" {
		return ""
	}
	inside, _ := ws.Relative(observe.RealPath(file))
	return inside
}

func describeWorkspace(ctx context.Context, ws *observe.Workspace, skip string) (Workspace, error) {
	w := Workspace{Project: ws.Project, Name: ws.Checkout.Name, RootCommit: ws.Checkout.RootCommit}
	git := ws.Git()
	if git == nil {
		return w, nil
	}
	w.Branch, w.Head = git.Branch, git.Head
	paths, err := differing(ctx, ws.Root, w.Head)
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == skip })
	w.More = max(0, len(paths)-maxUncommitted)
	for _, path := range paths[:len(paths)-w.More] {
		w.Uncommitted = append(w.Uncommitted, File{path, contentOf(ws.Root, path)})
	}
	return w, err
}

// differing lists, in order, the files that are not as in a commit. Without a commit, that is all of them.
func differing(ctx context.Context, root, commit string) ([]string, error) {
	lists := [][]string{{"ls-files", "-z", "--others", "--exclude-standard"}, {"ls-files", "-z"}}
	if commit != "" {
		lists[1] = []string{"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--"}
	}
	var paths []string
	for _, args := range lists {
		out, err := git.Run(ctx, root, args...)
		if err != nil {
			return nil, err
		}
		paths = append(paths, strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// contentOf fingerprints a file, except a secret, whose fingerprint would let a guess be tested.
func contentOf(root, relative string) string {
	if !filepath.IsLocal(relative) {
		return "absent"
	}
	name := filepath.Join(root, filepath.FromSlash(relative))
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return "absent"
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(name)
		return schema.ID("link", target)
	case !info.Mode().IsRegular() || floor.SecretName(path.Base(relative)):
		return "present"
	case info.Size() > maxHashedBytes:
		return "bytes:" + strconv.FormatInt(info.Size(), 10)
	}
	file, err := os.Open(name)
	if err != nil {
		return "present"
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "present"
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// commitsApart counts the commits that only HEAD has, and those that only the given commit has.
func commitsApart(ctx context.Context, root, commit, head string) (ahead, behind int, err error) {
	span := commit + "..." + head
	if commit == "" {
		span = head
	}
	out, err := git.Run(ctx, root, "rev-list", "--left-right", "--count", span, "--")
	if err != nil {
		return 0, 0, err
	}
	left, right, _ := strings.Cut(strings.TrimSpace(string(out)), "\t")
	if behind, err = strconv.Atoi(left); err != nil {
		return 0, 0, err
	}
	ahead, err = strconv.Atoi(right)
	return ahead, behind, err
}
