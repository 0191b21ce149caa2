package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/harness/harness/ingest/steer"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
)

// Amendment checks or completes an event on the writer. It must be quick, and do no I/O.
type Amendment func(views projections.Reader, e *schema.Event) error

// Receipt says what became of a draft.
type Receipt struct {
	// Ref is the event, or for a duplicate the one that was logged first.
	Ref       schema.Ref
	Duplicate bool
	// Refusal is the error of the draft's Amend; nothing was logged.
	Refusal error

	outcome steer.Outcome
}

// job is one call of Submit.
type job struct {
	drafts   []*Draft
	receipts []Receipt
	err      error
	done     bool
}

// group is the events that share one append.
type group struct {
	events   []*schema.Event
	lastSeq  uint64
	recorded schema.Time
	hasBulk  bool
}

// Submit logs drafts in order, and returns once they are on disk and in the views.
//
// Whoever gets the writer commits every job that is waiting, so callers share
// the cost of a sync without a goroutine to wake.
func (p *Pipeline) Submit(ctx context.Context, drafts ...*Draft) ([]Receipt, error) {
	if err := ctx.Err(); err != nil || len(drafts) == 0 {
		return nil, err
	}
	mine := &job{drafts: drafts}
	p.queueing.Lock()
	p.queue = append(p.queue, mine)
	p.queueing.Unlock()

	p.writing.Lock()
	defer p.writing.Unlock()
	if !mine.done {
		p.queueing.Lock()
		jobs := p.queue
		p.queue = nil
		p.queueing.Unlock()

		// The jobs are not this caller's alone, so its cancellation must not end them.
		err := p.commit(context.WithoutCancel(ctx), jobs)
		for _, j := range jobs {
			j.err, j.done = err, true
		}
	}
	return mine.receipts, mine.err
}

func (p *Pipeline) commit(ctx context.Context, jobs []*job) (err error) {
	if p.halted != nil {
		return p.halted
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the writer failed: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			p.rollBack(ctx, err)
		}
	}()
	head := p.log.Head()
	g := &group{lastSeq: head.Seq, recorded: max(head.Recorded, schema.At(p.now()))}
	for _, j := range jobs {
		j.receipts = make([]Receipt, len(j.drafts))
		for i, d := range j.drafts {
			j.receipts[i] = p.stage(g, d)
		}
	}
	if err := p.views.store.Err(); err != nil || len(g.events) == 0 {
		return err
	}
	if g.hasBulk {
		if err := p.content.Sync(); err != nil {
			slog.Error("long texts may not be on disk", "cause", err)
		}
	}
	if err := p.log.Append(ctx, g.events); err != nil {
		return err
	}
	p.committed(g.lastSeq)
	return nil
}

// rollBack takes the views back to what the log really holds.
func (p *Pipeline) rollBack(ctx context.Context, cause error) {
	p.reported = nil
	store := p.views.store
	if !errors.Is(cause, projections.ErrDamaged) {
		cause = store.Rollback()
		if cause == nil {
			cause = store.CatchUp(ctx, p.log)
		}
	}
	if cause != nil {
		p.halt(cause)
	}
}

// stage decides a draft and folds it, so that the next draft is decided as if it had come alone.
func (p *Pipeline) stage(g *group, d *Draft) Receipt {
	e, store, origin := d.Event, p.views.store, p.log.Origin()
	seq, found := deliveries.Find(store, origin, e.Session, e.Delivery)
	if !found && d.twin != nil && deliveries.Hooked(store, origin, e.Session) {
		seq, found = deliveries.Find(store, origin, e.Session, d.twin)
	}
	if found {
		return Receipt{Ref: schema.Ref{Origin: origin, Seq: seq}, Duplicate: true}
	}
	p.announce(g, d)
	p.announcePrices(g, e)
	for _, template := range d.before {
		if _, found := deliveries.Find(store, origin, template.Session, template.Delivery); !found {
			p.add(g, p.instance(template))
		}
	}

	p.number(g, e)
	if d.Amend != nil {
		if err := d.Amend(store, e); err != nil {
			return Receipt{Refusal: err}
		}
	}
	p.storeBulk(g, d)
	var outcome steer.Outcome
	if e.Facts.Hook != nil && e.Facts.Decision == nil {
		e.Facts.Seen = p.newlySeen()
		outcome = steer.Decide(policies.For(store, e), store, e)
		attach(e, outcome)
	}
	if d.private {
		dropText(e)
	}
	p.add(g, e)
	return Receipt{Ref: e.Ref(), outcome: outcome}
}

func (p *Pipeline) number(g *group, e *schema.Event) {
	e.Format, e.Origin, e.Seq, e.Position = schema.Format, p.log.Origin(), g.lastSeq+1, g.lastSeq+1
	e.Recorded, e.Time = g.recorded, cmp.Or(e.Time, g.recorded)
}

func (p *Pipeline) add(g *group, e *schema.Event) {
	p.number(g, e)
	g.events, g.lastSeq = append(g.events, e), e.Seq
	p.views.store.Apply(e)
}

// instance is a redacted copy of an event that its maker may use again.
func (p *Pipeline) instance(template *schema.Event) *schema.Event {
	e := &schema.Event{Header: template.Header, Facts: deepCopy(&template.Facts), Text: deepCopy(&template.Text)}
	redactEvent(p.secrets, e)
	return e
}

func deepCopy[T any](original *T) (clone T) {
	data, err := schema.Marshal(original)
	if err == nil {
		err = schema.Unmarshal(data, &clone)
	}
	if err != nil {
		panic(err)
	}
	return clone
}

// storeBulk drops the reference to a text that cannot be stored, so that no rule relies on it.
func (p *Pipeline) storeBulk(g *group, d *Draft) {
	e := d.Event
	for _, text := range d.bulk {
		g.hasBulk = true
		if err := p.content.Put(e.TextScope(), text.Ref, []byte(text.Text)); err != nil {
			slog.Error("a long text is kept only as an excerpt", "cause", err)
			e.Facts.Content = slices.DeleteFunc(e.Facts.Content, func(c schema.ContentRef) bool { return c.Ref == text.Ref })
		}
	}
}

// newlySeen lists the other origins that have advanced since the last decision.
func (p *Pipeline) newlySeen() []schema.Mark {
	var seen []schema.Mark
	marks := p.views.store.Marks()
	for _, mark := range marks {
		if mark.Origin != p.log.Origin() && !slices.Contains(p.reported, mark) {
			seen = append(seen, mark)
		}
	}
	p.reported = marks
	return seen
}

// attach logs a decision with its event.
func attach(e *schema.Event, outcome steer.Outcome) {
	e.Facts.Decision = &outcome.Decision
	if len(outcome.Decision.Sources) == 0 {
		e.Text.Sent = outcome.Text
	}
}
