package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// walker finds the files under a root that may be sources.
type walker struct {
	root  string
	named func(path string) bool
	visit func(path string, info fs.FileInfo, err error)
	// linked holds the targets of the links that have been followed, so that a loop ends.
	linked map[string]bool
}

// walk calls visit for root if that is a file, and otherwise for each file under it that named accepts.
// It also calls visit with the error of whatever cannot be listed.
func walk(root string, named func(path string) bool, visit func(path string, info fs.FileInfo, err error)) {
	w := walker{root: root, named: named, visit: visit, linked: map[string]bool{}}
	w.enter(root)
}

func (w *walker) enter(path string) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		w.list(path)
		return
	}
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if path == w.root || w.named(path) {
		w.visit(path, info, err)
	}
}

func (w *walker) list(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.visit(dir, nil, err)
	}
	for _, entry := range entries {
		child := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := filepath.EvalSymlinks(child); err == nil && !w.linked[target] {
				w.linked[target] = true
				w.enter(child)
			}
		case entry.Name() == ".git" || entry.Name() == "node_modules":
		case entry.IsDir() || w.named(child):
			w.enter(child)
		}
	}
}
