// Package ingest is the path of every event: translate, observe, redact,
// decide, append, project, reply. A Pipeline is a home's single writer.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"sync"
	"sync/atomic"
	"time"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/content"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/schema"
)

var errClosed = errors.New("the daemon is stopping")

// Pipeline writes one home's log and keeps its views. It is safe for concurrent use.
type Pipeline struct {
	intake  *intake.Intake
	log     *events.Log
	content *content.Store

	queueing sync.Mutex
	queue    []*job

	// appending is full while a group is on its way to disk, and guards failure.
	// Whoever needs both takes writing first.
	appending chan struct{}
	// failure is that of an append whose events are still in the views.
	failure error

	// writing guards the fields below, and the store within views.
	writing sync.Mutex
	views   *generation
	// staged is the last event in the views, which may be ahead of the log.
	staged events.Head
	recent deliveries.Recent
	// reported is how far the last decision saw into each origin.
	reported []schema.Mark
	// halted is why nothing can be logged now. Hooks spool meanwhile.
	halted error
	upkeep upkeep

	lastFailure atomic.Pointer[string]

	draining   sync.Mutex
	rebuilding sync.Mutex

	lifetime   context.Context
	end        context.CancelFunc
	background sync.WaitGroup
}

// Open opens a home, creating it if need be, and brings its views up to date.
// It fails with events.ErrLocked if another process has the home open. With a
// damaged log it opens halted, so that the damage can be examined and repaired.
func Open(ctx context.Context, home wire.Home, now func() time.Time) (*Pipeline, error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	// On a full disk it would be too late to make it.
	if err := os.MkdirAll(home.Path("spool"), 0o700); err != nil {
		return nil, err
	}
	p := &Pipeline{appending: make(chan struct{}, 1)}
	var err error
	p.log, err = events.Open(string(home), logOptions(home, now))
	if err != nil {
		return nil, err
	}
	p.intake = intake.New(home, p.log.Origin(), now)
	if p.content, err = content.Open(home.Path(contentDir)); err == nil {
		err = p.openViews(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.log.Close())
	}
	p.forgetStaged()
	p.lifetime, p.end = context.WithCancel(context.Background())
	p.background.Go(p.followOtherOrigins)
	return p, nil
}

func logOptions(home wire.Home, now func() time.Time) events.Options {
	host, _ := os.Hostname()
	machine, _ := intake.New(home, "", now).Policy(nil, nil, "")
	return events.Options{Operator: operatorName(), Host: host, MaxBytes: machine.Store.MaxBytes, Now: now}
}

// operatorName says whose machine this is: machines of one name share handoffs and budgets.
func operatorName() string {
	for _, variable := range []string{"HARNESS_OPERATOR", "USER", "USERNAME"} {
		if name := os.Getenv(variable); name != "" {
			return name
		}
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}

// Close saves the views and closes the log. Calls that are under way must have returned.
func (p *Pipeline) Close() error {
	p.lockSettled()
	p.end()
	p.halted = errClosed
	p.upkeep.stop()
	p.writing.Unlock()
	p.background.Wait()

	p.writing.Lock()
	defer p.writing.Unlock()
	return errors.Join(p.views.close(), p.content.Sync(), p.log.Close())
}

// Home is the directory that the pipeline keeps.
func (p *Pipeline) Home() wire.Home { return p.intake.Home }

// Log is the log, for reading. Only the pipeline appends to it.
func (p *Pipeline) Log() *events.Log { return p.log }

// Content is the store of long texts.
func (p *Pipeline) Content() *content.Store { return p.content }

// Secrets masks as this home does.
func (p *Pipeline) Secrets() *redact.Redactor { return p.intake.Secrets }

// Now is the pipeline's clock.
func (p *Pipeline) Now() schema.Time { return p.intake.Now() }

// Workspace finds the worktree and project of a directory.
func (p *Pipeline) Workspace(ctx context.Context, dir string) *observe.Workspace {
	return p.intake.Workspaces.Find(ctx, dir, "")
}

// Halted says why nothing can be logged now, or nil.
func (p *Pipeline) Halted() error {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.halted
}

// halt stops the writer; damaged views, unlike a damaged log, are then rebuilt unasked. It needs the writer's lock.
func (p *Pipeline) halt(cause error) {
	if p.halted != nil {
		return
	}
	p.halted = cause
	slog.Error("nothing can be logged; hooks are spooled", "cause", cause)
	if errors.Is(cause, projections.ErrDamaged) {
		p.background.Go(p.rebuildUntilWhole)
	}
}

// Record logs what a transcript or a stream reports, and returns how many of the reports were new.
func (p *Pipeline) Record(ctx context.Context, source schema.Source, reports []provider.Report) (added int, err error) {
	receipts, err := p.Submit(ctx, p.intake.DraftReports(ctx, source, reports)...)
	if err != nil {
		return 0, err
	}
	for _, receipt := range receipts {
		if !receipt.Duplicate {
			added++
		}
	}
	return added, nil
}

// Prepare redacts an event that harness or its operator makes. The event needs
// a Kind and a Source, and belongs to the workspace unless that is nil.
func (p *Pipeline) Prepare(ws *observe.Workspace, e *schema.Event) *intake.Draft {
	return p.intake.Prepare(ws, e)
}

// Append prepares and submits one event. amend may be nil.
func (p *Pipeline) Append(ctx context.Context, ws *observe.Workspace, e *schema.Event, amend intake.Amendment) (Receipt, error) {
	d := p.Prepare(ws, e)
	d.Amend = amend
	return p.submitOne(ctx, d)
}

// Emit redacts and logs a custom event.
func (p *Pipeline) Emit(ctx context.Context, ws *observe.Workspace, custom intake.Custom) (Receipt, error) {
	e, err := p.intake.CustomEvent(custom)
	if err != nil {
		return Receipt{}, err
	}
	return p.Append(ctx, ws, e, nil)
}

// submitOne returns the draft's refusal as an error.
func (p *Pipeline) submitOne(ctx context.Context, d *intake.Draft) (Receipt, error) {
	receipts, err := p.Submit(ctx, d)
	if err != nil {
		return Receipt{}, fmt.Errorf("nothing was recorded: %w", err)
	}
	return receipts[0], receipts[0].Refusal
}
