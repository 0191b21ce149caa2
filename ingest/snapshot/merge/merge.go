// Package merge applies one change of a file to another version of it, with git's three-way merge.
package merge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/snapshot"
)

// ErrConflict means that a change and the version that it is applied to disagree.
var ErrConflict = errors.New("the changes conflict")

// Version is the state of a file, with its content.
type Version struct {
	snapshot.File
	Data []byte
}

// Load reads the content of a state.
func Load(ctx context.Context, store *snapshot.Store, file snapshot.File) (Version, error) {
	data, err := store.Content(ctx, file)
	if file.Committed {
		// The checkout may differ from what the commit holds.
		file.ID = snapshot.ContentID(data)
	}
	return Version{file, data}, err
}

func sameContent(a, b snapshot.File) bool { return a.ID == b.ID && a.IsLink() == b.IsLink() }

// Apply makes in onto the change that led from one state to another.
func Apply(ctx context.Context, store *snapshot.Store, onto Version, from, to snapshot.File) (Version, error) {
	target, err := Load(ctx, store, to)
	if err != nil {
		return onto, err
	}
	base := Version{File: from}
	if !sameContent(onto.File, from) && !sameContent(onto.File, target.File) {
		if base, err = Load(ctx, store, from); err != nil {
			return onto, err
		}
	}
	merged := onto
	switch {
	case sameContent(onto.File, target.File):
	case sameContent(onto.File, base.File):
		merged = target
	case sameContent(base.File, target.File):
	case !isText(onto) || !isText(base) || !isText(target):
		return onto, ErrConflict
	default:
		if merged.Data, err = mergeText(ctx, store, onto.Data, base.Data, target.Data); err != nil {
			return onto, err
		}
		merged.ID = snapshot.ContentID(merged.Data)
	}
	if merged.Exists() && onto.Exists() && onto.IsLink() == merged.IsLink() {
		merged.Mode, merged.Committed = onto.Mode, onto.Committed
		if !from.SameMode(to) && onto.SameMode(from) && to.IsLink() == onto.IsLink() {
			merged.Mode, merged.Committed = to.Mode, to.Committed
		}
	}
	return merged, nil
}

func isText(v Version) bool { return v.Exists() && !v.IsLink() && bytes.IndexByte(v.Data, 0) < 0 }

func mergeText(ctx context.Context, store *snapshot.Store, ours, base, theirs []byte) (merged []byte, err error) {
	dir, err := store.ScratchDir()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, data := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, atomicfile.Private); err != nil {
			return nil, fmt.Errorf("prepare a merge: %w", err)
		}
	}
	merged, err = git.Run(ctx, dir, "merge-file", "--stdout", "--quiet", "ours", "base", "theirs")
	// The exit code counts the conflicts, up to 127.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return nil, ErrConflict
	}
	return merged, err
}
