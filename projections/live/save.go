package live

import (
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/harness/harness/projections"
)

const (
	// idleAfter is how long nothing must be folded before the views go to disk and memory is given back.
	idleAfter = 3 * time.Second
	// idleSaveEvents spares a session's trickle of hooks a write of the views at every idle moment.
	idleSaveEvents = 500
)

// idleTimer saves the views once the writer has gone quiet. An idle daemon has no timer running.
type idleTimer struct {
	timer *time.Timer
	// saved is the sequence at which it last saved them.
	saved uint64
}

func (t *idleTimer) stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}

// planSave runs under the writer's lock after events are folded. It reports whether saveIfDue has work to do.
func (v *Views) planSave() (due bool) {
	seq := v.current.store.Position(v.log.Origin())
	switch {
	case seq < v.idle.saved+idleSaveEvents:
	case v.idle.timer == nil:
		v.idle.timer = time.AfterFunc(idleAfter, v.saveWhenIdle)
	default:
		v.idle.timer.Reset(idleAfter)
	}
	return v.current.store.Large() || seq >= v.current.checkpointed+busyCheckpointEvery
}

// saveIfDue does the saving that cannot wait for an idle moment. The writer must be paused.
func (v *Views) saveIfDue() {
	if v.halted != nil {
		return
	}
	flushErr := v.current.store.FlushIfLarge()
	checkpointErr := v.current.checkpointIfOlder(v.log.Head().Seq, busyCheckpointEvery)
	v.reportSave(errors.Join(flushErr, checkpointErr))
}

func (v *Views) saveWhenIdle() {
	defer debug.FreeOSMemory()
	v.writer.Pause(func() {
		if v.halted != nil {
			return
		}
		v.idle.saved = v.log.Head().Seq
		persistErr := v.current.store.Persist()
		checkpointErr := v.current.checkpointIfOlder(v.idle.saved, checkpointEvery)
		v.reportSave(errors.Join(persistErr, checkpointErr))
	})
}

// reportSave halts only for damage. Views that merely could not be saved are folded again at the next start.
func (v *Views) reportSave(err error) {
	if errors.Is(err, projections.ErrDamaged) {
		v.halt(err)
	} else if err != nil {
		slog.Error("the views could not be saved", "cause", err)
	}
}
