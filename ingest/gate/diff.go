package gate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/gate/checks"
)

// span is a run of added lines, counted from 1.
type span struct{ first, count int }

// tree gathers what the checkers read.
func (c *changes) tree(ctx context.Context) (*checks.Tree, error) {
	diff, err := c.git(ctx, "diff", "--unified=0", "--inter-hunk-context=0", "--no-renames", "--no-ext-diff", "--no-textconv",
		"--no-color", "--ignore-space-at-eol", "--src-prefix=a/", "--dst-prefix=b/", c.against, "--")
	if err != nil {
		return nil, err
	}
	tracked, err := c.paths(ctx, "ls-files", "-z", "--cached")
	if err != nil {
		return nil, err
	}
	added, removed := parseDiff(string(diff))
	untracked := map[string]bool{}
	for _, file := range c.untracked {
		untracked[file] = true
	}
	return &checks.Tree{
		Root: string(c.worktree), Changed: c.own, Differing: c.files, Removed: removed,
		Files: sortedSet(tracked, c.untracked),
		Added: func(file string, line int) bool {
			return untracked[file] || slices.ContainsFunc(added[file], func(s span) bool { return line >= s.first && line < s.first+s.count })
		},
		Before: func(file string) []byte {
			data, _ := c.git(ctx, "cat-file", "blob", c.against+":"+file)
			return data
		},
	}, nil
}

// parseDiff reads a diff without context. Within a hunk, a line that looks like a header is content.
func parseDiff(diff string) (added map[string][]span, removed map[string]bool) {
	added, removed = map[string][]span{}, map[string]bool{}
	file, inHunk := "", false
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case strings.HasPrefix(line, "@@ "):
			inHunk = true
			_, numbers, _ := strings.Cut(line, " +")
			hunk := span{count: 1}
			// The count is left out when it is 1.
			_, _ = fmt.Sscanf(numbers, "%d,%d", &hunk.first, &hunk.count)
			added[file] = append(added[file], hunk)
		case inHunk && line[0] == '-':
			removed[strings.TrimSpace(line[1:])] = true
		case !inHunk && strings.HasPrefix(line, "+++ "):
			file = strings.TrimRight(line[4:], "\t\n")
			if unquoted, err := strconv.Unquote(file); err == nil {
				file = unquoted
			}
			file = strings.TrimPrefix(file, "b/")
		}
	}
	return added, removed
}
