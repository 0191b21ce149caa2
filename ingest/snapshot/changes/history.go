package changes

import (
	"context"
	"maps"
	"slices"

	"github.com/harness/harness/ingest/snapshot"
)

// sighting is the state of one file at one look.
type sighting struct {
	look *look
	file snapshot.File
	// tree is the commit that gives the state, if the snapshot does not list the file.
	tree snapshot.Tree
}

// seenMove is a Move, and the steps between which it happened.
type seenMove struct {
	Move
	from, to uint64
}

func movesIn(looks []look) (moves []seenMove) {
	last := map[string]seenMove{}
	for _, l := range looks {
		for _, tree := range l.state.Trees {
			previous, known := last[tree.Root]
			last[tree.Root] = seenMove{Move{previous.To, tree}, previous.to, l.Seq}
			if known && previous.To != tree {
				moves = append(moves, last[tree.Root])
			}
		}
	}
	return moves
}

// historiesOf lists the sightings of each file that may have changed.
func historiesOf(ctx context.Context, looks []look, moves []seenMove) (histories [][]sighting, err error) {
	names := map[string]bool{}
	for _, l := range looks {
		for _, file := range l.state.Files {
			names[file.Path] = true
		}
	}
	for _, move := range moves {
		if move.From.Head == move.To.Head {
			continue
		}
		differing, err := snapshot.Between(ctx, move.From, move.To)
		if err != nil {
			return nil, err
		}
		for _, name := range differing {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		history := sightingsOf(name, looks)
		if slices.ContainsFunc(history, func(s sighting) bool { return s.tree != history[0].tree || !s.file.Same(history[0].file) }) {
			histories = append(histories, history)
		}
	}
	return histories, fillFromCommits(ctx, histories)
}

func sightingsOf(name string, looks []look) (history []sighting) {
	for i := range looks {
		if file, listed := looks[i].state.Listed(name); listed {
			history = append(history, sighting{look: &looks[i], file: file})
		} else if tree, known := looks[i].state.TreeOf(name); known {
			history = append(history, sighting{&looks[i], snapshot.File{Path: name}, snapshot.Tree{Root: tree.Root, Head: tree.Head}})
		}
	}
	return history
}

// fillFromCommits asks git once for each commit.
func fillFromCommits(ctx context.Context, histories [][]sighting) error {
	wanted := map[snapshot.Tree][]*snapshot.File{}
	for _, history := range histories {
		for i := range history {
			if s := &history[i]; s.tree.Head != "" {
				wanted[s.tree] = append(wanted[s.tree], &s.file)
			}
		}
	}
	for tree, files := range wanted {
		// A repository that a command has deleted can say nothing, and its files then count as new.
		if snapshot.RootOf(tree.Root) != tree.Root {
			continue
		}
		var names []string
		for _, file := range files {
			names = append(names, file.Path)
		}
		committed, err := snapshot.InCommit(ctx, tree, slices.Compact(names))
		if err != nil {
			return err
		}
		for _, file := range files {
			if state, found := committed[file.Path]; found {
				*file = state
			}
		}
	}
	return nil
}
