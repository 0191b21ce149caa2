package ingest

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/harness/harness/projections"
)

const (
	// settleAfter is the pause in writing after which the views go to disk and memory is given back.
	settleAfter = 3 * time.Second
	// A reading of the recent past starts from a checkpoint, so folds fewer events than checkpointEvery.
	checkpointEvery = 10_000
	keptCheckpoints = 2
	// settleAfterEvents spares a session's trickle of hooks a write of the views at every pause.
	settleAfterEvents = 500
)

// upkeep is the writer's work between commits. An idle daemon has no timer running.
type upkeep struct {
	timer *time.Timer
	// settled and checkpointed are the sequences at which each was last done.
	settled, checkpointed uint64
}

func (u *upkeep) stop() {
	if u.timer != nil {
		u.timer.Stop()
	}
}

// committed runs on the writer once the log holds all that the views do.
func (p *Pipeline) committed(seq uint64) {
	if err := p.views.store.FlushIfLarge(); err != nil {
		p.halt(err)
		return
	}
	switch u := &p.upkeep; {
	case seq < u.settled+settleAfterEvents:
	case u.timer == nil:
		u.timer = time.AfterFunc(settleAfter, p.settle)
	default:
		u.timer.Reset(settleAfter)
	}
}

func (p *Pipeline) settle() {
	defer debug.FreeOSMemory()
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.halted != nil {
		return
	}
	u, seq := &p.upkeep, p.log.Head().Seq
	u.settled = seq
	err := p.views.store.Persist()
	if err == nil && seq >= u.checkpointed+checkpointEvery {
		u.checkpointed = seq
		err = p.views.checkpoint(seq)
	}
	if errors.Is(err, projections.ErrDamaged) {
		p.halt(err)
	} else if err != nil {
		slog.Error("the views could not be saved", "cause", err)
	}
}

func (g *generation) checkpoint(seq uint64) error {
	dir := filepath.Join(g.dir, "at-"+projections.Ordinal(seq))
	if slices.Contains(g.checkpoints(), dir) {
		return nil
	}
	err := g.store.Checkpoint(dir)
	all := g.checkpoints()
	for _, old := range all[min(keptCheckpoints, len(all)):] {
		err = errors.Join(err, os.RemoveAll(old))
	}
	return err
}

// checkpoints lists the saved copies of the views, newest first.
func (g *generation) checkpoints() []string {
	entries, _ := os.ReadDir(g.dir)
	var dirs []string
	for _, entry := range slices.Backward(entries) {
		if entry.Name() != "live" {
			dirs = append(dirs, filepath.Join(g.dir, entry.Name()))
		}
	}
	return dirs
}
