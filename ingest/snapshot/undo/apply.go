package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/schema"
)

// temporaryName is the name under which a file is written beside its place. It is fixed, so that it can be found after a kill.
const temporaryName = ".harness-undo"

// Undoer carries out plans, one at a time.
//
// It saves the files as they are and as they are to be, writes a journal, changes the files, has the undo logged,
// and removes the journal. An undo that has a journal and is not in the log did not happen, and Recover puts its files back.
type Undoer struct {
	Store *snapshot.Store
	// Journal is the path of the journal's file.
	Journal string
	// Logged reports whether the log holds a session's undo.
	Logged func(ctx context.Context, session string, undo schema.Undo) (bool, error)

	mu sync.Mutex
}

type journal struct {
	Session string `json:"session"`
	// Root is bytes, since JSON would change a name that is not UTF-8.
	Root []byte      `json:"root"`
	Undo schema.Undo `json:"undo"`
}

// Apply carries out a plan, and calls record to log it. After an error the files are as they were.
func (u *Undoer) Apply(ctx context.Context, session, root string, plan *Plan, record func(schema.Undo) error) error {
	if err := u.Recover(ctx); err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	before, after, undo, err := u.save(root, plan)
	if err == nil {
		err = atomicfile.SaveJSON(u.Journal, journal{session, []byte(root), undo})
	}
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err = u.change(ctx, root, before.Files, after.Files, after.Dirs); err == nil {
		err = record(undo)
	}
	if err != nil {
		if failure := u.rollBack(ctx, root, before, after); failure != nil {
			return fmt.Errorf("%w; some files are not back as they were, which the next start of the daemon mends: %w", err, failure)
		}
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return atomicfile.Remove(u.Journal)
}

func (u *Undoer) save(root string, plan *Plan) (before, after *snapshot.Snapshot, undo schema.Undo, err error) {
	before, after, undo.Files = new(snapshot.Snapshot), new(snapshot.Snapshot), len(plan.Edits)
	var parents []string
	for _, edit := range plan.Edits {
		parents = append(parents, path.Dir(edit.Now.Path))
		before.Files, after.Files = append(before.Files, edit.Now.File), append(after.Files, edit.Wanted.File)
		if edit.Now.Exists() && err == nil {
			err = u.Store.Put(edit.Now.ID, edit.Now.Data)
		}
		if edit.Wanted.Exists() && err == nil {
			err = u.Store.Put(edit.Wanted.ID, edit.Wanted.Data)
		}
	}
	before.Dirs, after.Dirs = snapshot.UnusualDirs(root, parents), plan.dirs
	if err == nil {
		undo.Before, err = u.Store.Save(before)
	}
	if err == nil {
		undo.After, err = u.Store.Save(after)
	}
	return before, after, undo, errors.Join(err, u.Store.Sync())
}

// Recover puts back the files of an undo that was killed. It does nothing if there is none.
func (u *Undoer) Recover(ctx context.Context) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	killed, err := atomicfile.LoadJSON[journal](u.Journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = u.settle(ctx, &killed)
	}
	if err != nil {
		return fmt.Errorf("take back an undo that was cut short (delete %s to leave its files as they are): %w", u.Journal, err)
	}
	return nil
}

func (u *Undoer) settle(ctx context.Context, killed *journal) error {
	if logged, err := u.Logged(ctx, killed.Session, killed.Undo); err != nil {
		return err
	} else if logged {
		return atomicfile.Remove(u.Journal)
	}
	before, err := u.Store.Load(killed.Undo.Before)
	if err != nil {
		return err
	}
	after, err := u.Store.Load(killed.Undo.After)
	if err != nil {
		return err
	}
	return u.rollBack(ctx, string(killed.Root), before, after)
}

// rollBack puts back the files that are as the undo left them. Any other was not reached, or has been edited since.
func (u *Undoer) rollBack(ctx context.Context, root string, before, after *snapshot.Snapshot) error {
	var from, to []snapshot.File
	for i, file := range after.Files {
		// It seldom exists, and then there is nothing to report.
		_ = os.Remove(temporaryFor(file.Path))
		if now, _ := snapshot.Read(file.Path); now.Same(file) {
			from, to = append(from, file), append(to, before.Files[i])
		}
	}
	if err := u.change(ctx, root, from, to, before.Dirs); err != nil {
		return err
	}
	return atomicfile.Remove(u.Journal)
}

// change takes files from one list of states to another. Removals come first, since they may make room.
func (u *Undoer) change(ctx context.Context, root string, from, to, dirs []snapshot.File) error {
	var touched []string
	for _, writing := range []bool{false, true} {
		for i, wanted := range to {
			if wanted.Exists() != writing {
				continue
			}
			if now, _ := snapshot.Read(wanted.Path); !now.Same(from[i]) {
				return fmt.Errorf("%s changed while the undo was under way", wanted.Path)
			}
			name := filepath.FromSlash(wanted.Path)
			if err := u.changeFile(ctx, filepath.FromSlash(root), name, wanted, dirs); err != nil {
				return fmt.Errorf("put back %s: %w", name, err)
			}
			touched = append(touched, filepath.Dir(name))
		}
	}
	return atomicfile.SyncAll(filepath.FromSlash(root), slices.DeleteFunc(slices.Compact(touched), isNoDirectory))
}

func isNoDirectory(name string) bool {
	info, err := os.Lstat(name)
	return err != nil || !info.IsDir()
}

func (u *Undoer) changeFile(ctx context.Context, root, name string, wanted snapshot.File, dirs []snapshot.File) error {
	if !wanted.Exists() {
		err := os.Remove(name)
		// As in git, a directory goes with its last file.
		for dir := filepath.Dir(name); dir != root && !isNoDirectory(dir) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return err
	}
	data, err := u.Store.Content(ctx, wanted)
	if err != nil {
		return err
	}
	if err := errors.Join(removeEmptyTree(name), makeDir(filepath.Dir(name), dirs)); err != nil {
		return err
	}
	temporary := temporaryFor(wanted.Path)
	if wanted.IsLink() {
		err = os.Symlink(string(data), temporary)
	} else {
		err = writeNew(temporary, data, wanted.Mode)
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, name)
}

// makeDir makes a directory and its parents. Those among known get the permissions that they had, and their owner may write to them.
func makeDir(name string, known []snapshot.File) error {
	if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDir(filepath.Dir(name), known); err != nil {
		return err
	}
	if err := os.Mkdir(name, 0o777); err != nil {
		return err
	}
	if i := slices.IndexFunc(known, func(dir snapshot.File) bool { return dir.Path == filepath.ToSlash(name) }); i >= 0 {
		return os.Chmod(name, known[i].Mode|0o700)
	}
	return nil
}

func temporaryFor(name string) string {
	return filepath.Join(filepath.Dir(filepath.FromSlash(name)), temporaryName)
}

func writeNew(name string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, atomicfile.Private)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

// removeEmptyTree removes a directory that holds nothing but directories, if there is one.
func removeEmptyTree(name string) error {
	if isNoDirectory(name) {
		return nil
	}
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		err = errors.Join(err, removeEmptyTree(filepath.Join(name, entry.Name())))
	}
	return errors.Join(err, os.Remove(name))
}
