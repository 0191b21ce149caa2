package gate

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
)

// A baseline is taken when a turn begins. It has one fingerprint for each file that was uncommitted then, made from the file's
// path and content. A changed file whose fingerprint is still in the baseline when the turn ends is not that turn's work.

const (
	// maxBaselineFiles bounds a baseline, which is logged with the prompt. More files than that share one fingerprint.
	maxBaselineFiles = 1000
	// maxBaselineFileBytes is the size above which a file is known by its size and time, and not read.
	maxBaselineFileBytes = 1 << 20
)

// takeBaseline returns nothing if git cannot list the changes. Every uncommitted file then counts as the turn's.
func takeBaseline(ctx context.Context, plan *Plan) []string {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	now, err := listChanges(ctx, plan)
	if err != nil {
		return nil
	}
	return sortedSet(now.fingerprints())
}

// changedSince returns the files that are not as a baseline found them.
func (c *changes) changedSince(baseline []string) []string {
	if len(baseline) == 0 {
		return c.files
	}
	var changed []string
	for i, fingerprint := range c.fingerprints() {
		if _, found := slices.BinarySearch(baseline, fingerprint); !found {
			changed = append(changed, c.files[i])
		}
	}
	return changed
}

// fingerprints has one entry for each of c.files.
func (c *changes) fingerprints() []string {
	if len(c.files) > maxBaselineFiles {
		return slices.Repeat([]string{c.stamp(c.files)}, len(c.files))
	}
	fingerprints := make([]string, len(c.files))
	for i, file := range c.files {
		fingerprints[i] = c.fingerprint(file)
	}
	return fingerprints
}

func (w worktree) fingerprint(file string) string {
	info, err := os.Lstat(w.path(file))
	switch {
	case err != nil:
	case info.IsDir():
		// Git lists a directory only if it is a repository of its own, whose time moves with other people's work.
		return schema.ID(file)
	// A secret is not hashed, since a fingerprint in the log would let a guess be tested.
	case info.Mode().IsRegular() && info.Size() <= maxBaselineFileBytes && !floor.SecretName(path.Base(file)):
		if data, err := os.ReadFile(w.path(file)); err == nil {
			return schema.ID(file, info.Mode().String(), string(data))
		}
	}
	return w.stamp([]string{file})
}

// stamp fingerprints files by their names, sizes and times, without reading them.
func (w worktree) stamp(files []string) string {
	parts := slices.Clone(files)
	for i, file := range files {
		if info, err := os.Lstat(w.path(file)); err == nil {
			parts[i] = fmt.Sprintln(file, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return schema.ID(parts...)
}
