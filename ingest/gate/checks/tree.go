// Package checks judges what a turn added to a worktree: its comments, its copied lines and its dependencies.
package checks

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/harness/harness/schema/plaintext"
)

// maxFileBytes is the size above which a file is taken for data.
const maxFileBytes = 1 << 20

// Tree is a worktree and how it differs from a commit. Paths are relative, with forward slashes.
type Tree struct {
	Root string
	// Differing are all the files that differ, and Changed those of them that the turn changed. Both are in order.
	Differing, Changed []string
	// Added reports whether a line of a changed file, counted from 1, is new.
	Added func(path string, line int) bool
	// Removed holds the trimmed text of every line that is gone, so that what was only moved is known.
	Removed map[string]bool
	// Files are all that git does not ignore, in order.
	Files []string
	// Before returns what a file held at the commit; nothing if it was not there.
	Before func(path string) []byte
}

// Read returns the text of a regular file of modest size, however it was saved; otherwise nothing.
func Read(root, path string) string {
	path = filepath.Join(root, filepath.FromSlash(path))
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}
	data, _ := os.ReadFile(path)
	return decode(data)
}

func decode(data []byte) string {
	text := plaintext.Decode(data)
	if bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return strings.ReplaceAll(strings.ToValidUTF8(string(text), "\uFFFD"), "\r\n", "\n")
}

// source returns a file's lexed text, unless it is in no known language or nobody wrote it by hand.
func (t *Tree) source(path string) (source, bool) {
	lang := languageOf(path)
	if lang == nil || strings.Contains(path, ".min.") {
		return source{}, false
	}
	for _, dir := range []string{"vendor", "node_modules", "third_party", "testdata"} {
		if strings.Contains("/"+path, "/"+dir+"/") {
			return source{}, false
		}
	}
	text := Read(t.Root, path)
	if head := text[:min(len(text), 1000)]; text == "" || strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated") {
		return source{}, false
	}
	return lang.lex(text), true
}
