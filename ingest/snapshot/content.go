package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/git"
)

// manyPaths is the number from which a whole commit is listed, since a command line has an end.
const manyPaths = 100

// InCommit returns the states that a tree's commit gives to some paths. One that it does not hold is left out.
func InCommit(ctx context.Context, tree Tree, names []string) (map[string]File, error) {
	if tree.Head == "" {
		return nil, nil
	}
	args := []string{"--literal-pathspecs", "ls-tree", "-r", "-z", tree.Head, "--"}
	if len(names) < manyPaths {
		for _, name := range names {
			args = append(args, Relative(name, tree.Root))
		}
	}
	out, err := git.Run(ctx, filepath.FromSlash(tree.Root), args...)
	if err != nil {
		return nil, fmt.Errorf("read commit %s of %s: %w", tree.Head, tree.Root, err)
	}
	modes := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}
	files := map[string]File{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		described, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(described); len(fields) == 3 && fields[1] == "blob" {
			name = tree.Root + "/" + name
			files[name] = File{Path: name, ID: fields[2], Mode: modes[fields[0]], Committed: true}
		}
	}
	return files, nil
}

// Between lists the paths that differ between the commits of two states of one tree.
func Between(ctx context.Context, from, to Tree) (names []string, err error) {
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", from.Head, to.Head}
	if from.Head == "" || to.Head == "" {
		args = []string{"ls-tree", "-r", "-z", "--name-only", from.Head + to.Head}
	}
	out, err := git.Run(ctx, filepath.FromSlash(to.Root), args...)
	if err != nil {
		return nil, fmt.Errorf("compare two commits of %s: %w", to.Root, err)
	}
	for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		names = append(names, to.Root+"/"+name)
	}
	return names, nil
}

// Content returns what a file held: from the store, from the disk if it still holds that, or from git.
func (s *Store) Content(ctx context.Context, file File) ([]byte, error) {
	if file.ID == "" {
		return nil, nil
	}
	if file.Derived != nil {
		return *file.Derived, nil
	}
	if !file.Committed {
		if data, err := s.Get(file.ID); !errors.Is(err, ErrGone) {
			return data, err
		}
	}
	if now, data := Read(file.Path); now.ID == file.ID {
		return data, nil
	}
	root := RootOf(path.Dir(file.Path))
	args := []string{"cat-file", "blob", file.ID}
	if file.Committed && !file.IsLink() {
		// A checkout may convert line endings, or fill in a large file.
		args = []string{"cat-file", "--filters", "--path=" + Relative(file.Path, root), file.ID}
	}
	if root != "" {
		if data, err := git.Run(ctx, filepath.FromSlash(root), args...); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("the saved copy of %s cannot be read: %w", file.Path, errors.Join(ErrGone, ctx.Err()))
}
