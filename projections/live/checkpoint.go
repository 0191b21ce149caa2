package live

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/projections"
)

// A reading of the recent past starts from a saved copy of the views, not from the first event.
const (
	checkpointEvery = 10_000
	// Checkpoints are made in idle moments, but an import has none.
	busyCheckpointEvery = 5 * checkpointEvery
	keptCheckpoints     = 2
	checkpointPrefix    = "at-"
)

// Checkpoint is a saved copy of the views. It may be deleted at any moment.
type Checkpoint struct {
	Dir string
	// Seq is the last of this origin's events that it holds.
	Seq uint64
}

// Checkpoints lists the saved copies of the views, newest first.
func (v *Views) Checkpoints() (saved []Checkpoint) {
	v.writer.Hold(func() { saved = v.current.checkpoints() })
	return saved
}

func (g *generation) checkpoints() []Checkpoint {
	entries, _ := os.ReadDir(g.dir)
	var all []Checkpoint
	for _, entry := range slices.Backward(entries) {
		if seq, err := strconv.ParseUint(strings.TrimPrefix(entry.Name(), checkpointPrefix), 16, 64); err == nil {
			all = append(all, Checkpoint{Dir: filepath.Join(g.dir, entry.Name()), Seq: seq})
		}
	}
	return all
}

// checkpointIfOlder saves the views, which hold events up to seq, if the last copy is that many events old.
func (g *generation) checkpointIfOlder(seq, events uint64) error {
	if seq < g.checkpointed+events {
		return nil
	}
	g.checkpointed = seq
	err := g.store.Checkpoint(filepath.Join(g.dir, checkpointPrefix+projections.Ordinal(seq)))
	all := g.checkpoints()
	for _, old := range all[min(keptCheckpoints, len(all)):] {
		err = errors.Join(err, os.RemoveAll(old.Dir))
	}
	return err
}
