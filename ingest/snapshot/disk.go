package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/harness/harness/schema"
)

const (
	readAttempts = 3
	// settled is how old a file must be before its times can be trusted to show the next change.
	settled = 2 * time.Second
	// rememberedFiles bounds the memory of files that were read, which is simply emptied when full.
	rememberedFiles = 2 * MaxFiles
)

// readFile is a file that was read, with what shows whether it has changed since.
type readFile struct {
	info fs.FileInfo
	id   string
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && changeTime(a).Equal(changeTime(b))
}

// Read returns the state of a path on disk, and its content. A directory, a pipe or a device counts as no file.
func Read(name string) (File, []byte) {
	file, info := stat(name)
	for range readAttempts {
		if info == nil {
			return file, nil
		}
		if info.Size() > MaxFileBytes {
			file.Unsaved = schema.UnsavedTooLarge
			return file, nil
		}
		data, err := readContent(file)
		after, infoAfter := stat(name)
		switch {
		case infoAfter == nil || !unchanged(info, infoAfter):
			file, info = after, infoAfter
		case err != nil:
			file.Unsaved = schema.UnsavedUnreadable
			return file, nil
		default:
			file.ID = ContentID(data)
			return file, data
		}
	}
	file.Unsaved = schema.UnsavedChanging
	return file, nil
}

// stat gives all of a state but its content. The FileInfo is nil if there is nothing to read.
func stat(name string) (File, fs.FileInfo) {
	file := File{Path: name}
	info, err := os.Lstat(filepath.FromSlash(name))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return file, nil
	case err != nil:
		file.Unsaved = schema.UnsavedUnreadable
		return file, nil
	case info.Mode().IsRegular():
		file.Mode = info.Mode().Perm()
	case info.Mode()&fs.ModeSymlink != 0:
		file.Mode = fs.ModeSymlink
	default:
		return file, nil
	}
	file.Changed = schema.At(changeTime(info))
	return file, info
}

func readContent(file File) ([]byte, error) {
	if file.IsLink() {
		target, err := os.Readlink(filepath.FromSlash(file.Path))
		return []byte(target), err
	}
	return os.ReadFile(filepath.FromSlash(file.Path))
}

// recall returns the content id of a file that has not changed since it was last read.
func (s *Store) recall(name string, info fs.FileInfo) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, found := s.read[name]
	return known.id, found && unchanged(known.info, info)
}

func (s *Store) remember(file File, info fs.FileInfo) {
	if file.Changed != schema.At(changeTime(info)) || time.Since(changeTime(info)) < settled {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.read) >= rememberedFiles {
		clear(s.read)
	}
	s.read[file.Path] = readFile{info, file.ID}
}

// UnusualDirs lists those of some directories and their parents below root whose permissions are not 0755.
func UnusualDirs(root string, names []string) (dirs []File) {
	seen := map[string]bool{root: true}
	for _, name := range names {
		for ; !seen[name] && Under(name, root); name = path.Dir(name) {
			seen[name] = true
			if info, err := os.Lstat(filepath.FromSlash(name)); err == nil && info.IsDir() && info.Mode().Perm() != 0o755 {
				dirs = append(dirs, File{Path: name, Mode: info.Mode().Perm()})
			}
		}
	}
	slices.SortFunc(dirs, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return dirs
}
