package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/schema"
)

// Receipt says what became of a draft.
type Receipt struct {
	// Ref is the event, or for a duplicate the one that was logged first.
	Ref       schema.Ref
	Duplicate bool
	// Refusal is the error of the draft's Amend; nothing was logged.
	Refusal error

	outcome decide.Outcome
}

// job is one call of Submit.
type job struct {
	drafts   []*intake.Draft
	receipts []Receipt
	// taken says, under the writer's lock, that some caller is committing the job.
	taken bool
	err   error
	done  chan struct{}
}

// group is the events that share one append.
type group struct {
	events   []*schema.Event
	lastSeq  uint64
	recorded schema.Time
	hasBulk  bool
}

// overlapFrom is the size from which a job is staged while the one before is
// still on its way to disk. Smaller ones gain more by waiting to share a sync.
const overlapFrom = 64

// Submit logs drafts in order, and returns once they are on disk and in the views.
//
// Whoever gets the writer commits every job that is waiting, so callers share
// the cost of a sync without a goroutine to wake.
func (p *Pipeline) Submit(ctx context.Context, drafts ...*intake.Draft) ([]Receipt, error) {
	if err := ctx.Err(); err != nil || len(drafts) == 0 {
		return nil, err
	}
	mine := &job{drafts: drafts, done: make(chan struct{})}
	p.queueing.Lock()
	p.queue = append(p.queue, mine)
	p.queueing.Unlock()

	if len(drafts) < overlapFrom {
		select {
		case <-mine.done:
			return mine.receipts, mine.err
		case p.appending <- struct{}{}:
			<-p.appending
		}
	}
	p.writing.Lock()
	if mine.taken {
		p.writing.Unlock()
	} else {
		// The jobs are not this caller's alone, so its cancellation must not end them.
		p.commit(context.WithoutCancel(ctx))
	}
	<-mine.done
	return mine.receipts, mine.err
}

// commit is called with the writer's lock, which it gives up before it appends.
func (p *Pipeline) commit(ctx context.Context) {
	p.queueing.Lock()
	jobs := p.queue
	p.queue = nil
	p.queueing.Unlock()
	for _, j := range jobs {
		j.taken = true
	}
	finish := func(err error) {
		for _, j := range jobs {
			j.err = err
			close(j.done)
		}
	}
	if halted := p.halted; halted != nil {
		p.writing.Unlock()
		finish(halted)
		return
	}

	g := &group{lastSeq: p.staged.Seq, recorded: max(p.staged.Recorded, p.intake.Now())}
	err := catchingPanics(func() error { return p.stageAll(g, jobs) })
	upkeepDue := p.planUpkeep(g.lastSeq)
	p.appending <- struct{}{}
	p.writing.Unlock()
	// A group staged on top of one that failed fails with it.
	if err = errors.Join(err, p.failure); err == nil {
		err = catchingPanics(func() error { return p.appendGroup(ctx, g) })
	}
	p.failure = err
	<-p.appending

	if err != nil || upkeepDue {
		p.lockSettled()
		p.doUpkeep()
		p.writing.Unlock()
	}
	finish(err)
}

func catchingPanics(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the writer failed: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

func (p *Pipeline) stageAll(g *group, jobs []*job) error {
	for _, j := range jobs {
		j.receipts = make([]Receipt, len(j.drafts))
		for i, d := range j.drafts {
			j.receipts[i] = p.stage(g, d)
		}
	}
	return p.views.store.Err()
}

func (p *Pipeline) appendGroup(ctx context.Context, g *group) error {
	if g.hasBulk {
		var syncing sync.WaitGroup
		defer syncing.Wait()
		syncing.Go(func() {
			if err := p.content.Sync(); err != nil {
				slog.Error("long texts may not be on disk", "cause", err)
			}
		})
	}
	return p.log.Append(ctx, g.events)
}

// lockSettled takes the writer's lock at a moment when the views hold just what
// the log does, as whoever saves or copies them needs.
func (p *Pipeline) lockSettled() {
	p.writing.Lock()
	p.appending <- struct{}{}
	failure := p.failure
	p.failure = nil
	<-p.appending
	if failure != nil {
		p.rollBack(failure)
	}
}

// rollBack takes the views back to what the log really holds.
func (p *Pipeline) rollBack(cause error) {
	p.forgetStaged()
	store := p.views.store
	if !errors.Is(cause, projections.ErrDamaged) {
		cause = store.Rollback()
		if cause == nil {
			cause = store.CatchUp(context.Background(), p.log)
		}
	}
	if cause != nil {
		p.halt(cause)
	}
}

// forgetStaged resets what the writer keeps beside the views.
func (p *Pipeline) forgetStaged() {
	p.staged, p.reported, p.recent = p.log.Head(), nil, deliveries.Recent{}
}
