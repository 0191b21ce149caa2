package snapshot

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/snapshot/discard"
	"github.com/harness/harness/schema"
)

// readRefs saves the branches and stashes that are about to be deleted. Git keeps their commits only until it next collects garbage.
func (c *capture) readRefs(ctx context.Context) {
	byRoot := map[string][]discard.Ref{}
	for _, ref := range c.request.Refs {
		if root := RootOf(ref.Dir); root != "" {
			byRoot[root] = append(byRoot[root], ref)
		}
	}
	for root, doomed := range byRoot {
		if err := c.saveRefs(ctx, root, doomed); err != nil {
			c.miss(cmp.Or(c.exhausted(ctx), schema.UnsavedUnreadable), true)
		}
	}
}

func (c *capture) saveRefs(ctx context.Context, root string, doomed []discard.Ref) error {
	dir := filepath.FromSlash(root)
	all, err := git.Run(ctx, dir, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return err
	}
	var refs []Ref
	var revisions strings.Builder
	for line := range strings.Lines(string(all)) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		branch, isBranch := strings.CutPrefix(name, "refs/heads/")
		switch {
		case isBranch && slices.ContainsFunc(doomed, func(r discard.Ref) bool { return doublestar.MatchUnvalidated(r.Name, branch) }):
			refs = append(refs, Ref{Root: root, Branch: branch, Commit: commit})
		case name != "refs/stash":
			revisions.WriteString("^" + commit + "\n")
		case slices.ContainsFunc(doomed, func(r discard.Ref) bool { return r.Name == "" }):
			stashes, err := Stashes(ctx, root)
			if err != nil {
				return err
			}
			refs = append(refs, stashes...)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	for _, ref := range refs {
		revisions.WriteString(ref.Commit + "\n")
	}
	return c.pack(ctx, root, refs, revisions.String(), "--revs")
}

// pack lists refs in the snapshot, and stores the objects that `git pack-objects` finds for its input.
func (c *capture) pack(ctx context.Context, root string, refs []Ref, input string, options ...string) error {
	c.result.AtStake = true
	args := append([]string{"pack-objects", "--stdout", "--quiet"}, options...)
	pack, err := git.Feed(ctx, filepath.FromSlash(root), strings.NewReader(input), args...)
	for _, ref := range refs {
		if err == nil {
			ref.Pack = ContentID(pack)
		}
		c.result.Refs = append(c.result.Refs, ref)
	}
	if err == nil && !c.request.Dry {
		c.noteStoreError(c.store.Put(ContentID(pack), pack))
	}
	return err
}

// Stashes lists a repository's stashes, the latest first.
func Stashes(ctx context.Context, root string) (stashes []Ref, err error) {
	out, err := git.Run(ctx, filepath.FromSlash(root), "stash", "list", "--format=%H %gs")
	for line := range strings.Lines(string(out)) {
		commit, message, _ := strings.Cut(strings.TrimSpace(line), " ")
		stashes = append(stashes, Ref{Root: root, Commit: commit, Message: message})
	}
	return stashes, err
}
