package ingest

import (
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/harness/harness/projections"
)

const (
	// settleAfter is the pause in writing after which the views go to disk and memory is given back.
	settleAfter = 3 * time.Second
	// settleAfterEvents spares a session's trickle of hooks a write of the views at every pause.
	settleAfterEvents = 500
)

// upkeep is the writer's work between commits. An idle daemon has no timer running.
type upkeep struct {
	timer *time.Timer
	// settled is the sequence at which the views last went to disk.
	settled uint64
}

func (u *upkeep) stop() {
	if u.timer != nil {
		u.timer.Stop()
	}
}

// planUpkeep runs on the writer after events are folded. It reports whether doUpkeep has work that cannot wait for a pause.
func (p *Pipeline) planUpkeep(seq uint64) (due bool) {
	switch u := &p.upkeep; {
	case seq < u.settled+settleAfterEvents:
	case u.timer == nil:
		u.timer = time.AfterFunc(settleAfter, p.settle)
	default:
		u.timer.Reset(settleAfter)
	}
	return p.views.store.Large() || seq >= p.views.checkpointed+busyCheckpointEvery
}

// doUpkeep needs lockSettled.
func (p *Pipeline) doUpkeep() {
	if p.halted == nil {
		p.noteUpkeep(errors.Join(p.views.store.FlushIfLarge(), p.views.checkpointIfOlder(p.staged.Seq, busyCheckpointEvery)))
	}
}

func (p *Pipeline) settle() {
	defer debug.FreeOSMemory()
	p.lockSettled()
	defer p.writing.Unlock()
	if p.halted != nil {
		return
	}
	seq := p.log.Head().Seq
	p.upkeep.settled = seq
	p.noteUpkeep(errors.Join(p.views.store.Persist(), p.views.checkpointIfOlder(seq, checkpointEvery)))
}

func (p *Pipeline) noteUpkeep(err error) {
	if errors.Is(err, projections.ErrDamaged) {
		p.halt(err)
	} else if err != nil {
		slog.Error("the views could not be saved", "cause", err)
	}
}
