package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// A tree is a scratch repository that follows a session's edits and commits, since harness looks at both.
type tree struct {
	sandbox *rig.Sandbox
	root    string
	changed bool
}

// An edit is a change that a tool made to a file.
type edit struct {
	path string
	// text is the file's whole content, or else takes the place of old.
	text, old string
	whole     bool
	// original is what the file held before, when the transcript tells.
	original string
}

// under reports whether path lies inside dir.
func under(dir, path string) bool {
	return strings.HasPrefix(filepath.Clean(path), dir+string(filepath.Separator))
}

// openTree makes dir a repository, unless it lies in one.
func openTree(sandbox *rig.Sandbox, dir string) (*tree, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	t := &tree{sandbox: sandbox, root: dir}
	if top, err := t.git("rev-parse", "--show-toplevel"); err == nil && under(sandbox.Home, strings.TrimSpace(top)) {
		t.root = strings.TrimSpace(top)
		return t, nil
	}
	if _, err := t.git("init", "-q"); err != nil {
		return nil, err
	}
	// The message differs between repositories, because a project without a remote is known by its first commit.
	_, err := t.git("commit", "-q", "--allow-empty", "-m", "Start "+dir)
	return t, err
}

func (t *tree) git(args ...string) (string, error) {
	return t.sandbox.Output("git", append([]string{"-C", t.root}, args...)...)
}

// apply leaves out files beyond the tree, and those that could make git or harness run a command.
func (t *tree) apply(e edit, dir string) {
	path := filepath.Clean(e.path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	configures := slices.ContainsFunc(strings.Split(strings.ToLower(filepath.ToSlash(path)), "/"), func(name string) bool {
		return name == ".git" || name == ".config" || strings.HasPrefix(name, ".harness")
	})
	if configures || !under(t.root, path) {
		return
	}
	content := e.text
	if !e.whole {
		present, _ := os.ReadFile(path) // A file that no session has written yet starts empty.
		content = cmp.Or(e.original, string(present))
		if e.old != "" && strings.Contains(content, e.old) {
			content = strings.Replace(content, e.old, e.text, 1)
		} else {
			content += e.text
		}
	}
	// A name may be taken by a directory, since removals are not followed. That edit is then left out.
	if t.sandbox.WriteFile(path, content) == nil {
		t.changed = true
	}
}

func (t *tree) commit() error {
	if !t.changed {
		return nil
	}
	t.changed = false
	if _, err := t.git("add", "--all"); err != nil {
		return err
	}
	_, err := t.git("commit", "-q", "--allow-empty", "-m", "Commit the session's work")
	return err
}
