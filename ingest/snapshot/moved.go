package snapshot

import (
	"context"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

// maxStamps bounds the files whose times a snapshot keeps after HEAD has moved.
const maxStamps = 1000

// Stamp says when a file that is as in its commit was written.
type Stamp struct {
	Path    string      `msgpack:"path"`
	Changed schema.Time `msgpack:"changed"`
}

// lastMove is the commit that a tree was last seen at, and the files that changed on the way there.
type lastMove struct {
	tree  Tree
	names []string
}

// stampMoved records when the files were written that HEAD's last move changed. Git no longer lists them, and without
// their times nothing would tell a command's work from the person's. They stay listed, so that the next snapshot is the same.
func (c *capture) stampMoved(ctx context.Context, tree Tree) {
	if c.request.Dry {
		return
	}
	c.store.mu.Lock()
	last, known := c.store.moves[tree.Root]
	c.store.mu.Unlock()
	if known && last.tree.Head != tree.Head {
		// If git cannot tell, the changes will count as unattributed.
		names, _ := Between(ctx, last.tree, tree)
		last.names = slices.Clone(names[:min(len(names), maxStamps)])
	}
	last.tree = tree
	c.store.mu.Lock()
	c.store.moves[tree.Root] = last
	c.store.mu.Unlock()
	for _, name := range last.names {
		if file, info := stat(name); info != nil {
			c.result.Stamps = append(c.result.Stamps, Stamp{name, file.Changed})
		}
	}
	slices.SortFunc(c.result.Stamps, func(a, b Stamp) int { return strings.Compare(a.Path, b.Path) })
}

// StampOf returns when a file that the snapshot does not list was written, or zero.
func (s *Snapshot) StampOf(name string) schema.Time {
	i, found := slices.BinarySearchFunc(s.Stamps, name, func(s Stamp, name string) int { return strings.Compare(s.Path, name) })
	if !found {
		return 0
	}
	return s.Stamps[i].Changed
}
