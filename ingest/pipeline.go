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
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

var errClosed = errors.New("the daemon is stopping")

// Pipeline writes one home's log and keeps its views. It is safe for concurrent use.
type Pipeline struct {
	intake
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
	p := &Pipeline{intake: newIntake(home, now), appending: make(chan struct{}, 1)}
	var err error
	p.log, err = events.Open(string(home), p.logOptions())
	if err != nil {
		return nil, err
	}
	p.workspaces = observe.NewWorkspaces(p.log.Origin())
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

func (in *intake) logOptions() events.Options {
	host, _ := os.Hostname()
	limit := in.policies.Snapshot("").Files.Resolve(nil, policy.Flags{}).Store.MaxBytes
	return events.Options{Operator: operatorName(), Host: host, MaxBytes: limit, Now: in.now}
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
func (p *Pipeline) Home() wire.Home { return p.home }

// Log is the log, for reading. Only the pipeline appends to it.
func (p *Pipeline) Log() *events.Log { return p.log }

// Content is the store of long texts.
func (p *Pipeline) Content() *content.Store { return p.content }

// Secrets masks as this home does.
func (p *Pipeline) Secrets() *redact.Redactor { return p.secrets }

// Now is the pipeline's clock.
func (p *Pipeline) Now() schema.Time { return schema.At(p.now()) }

// Workspace finds the worktree and project of a directory.
func (p *Pipeline) Workspace(ctx context.Context, dir string) *observe.Workspace {
	return p.workspaces.Find(ctx, dir, "")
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
	receipts, err := p.Submit(ctx, p.draftReports(ctx, source, reports)...)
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
func (p *Pipeline) Prepare(ws *observe.Workspace, e *schema.Event) *Draft {
	d := &Draft{Event: e}
	if ws != nil {
		e.Project, e.Worktree, d.place = ws.Project, ws.Worktree, placeOf(ws)
	}
	p.secure(d)
	return d
}

// Append prepares and submits one event. amend may be nil.
func (p *Pipeline) Append(ctx context.Context, ws *observe.Workspace, e *schema.Event, amend Amendment) (Receipt, error) {
	d := p.Prepare(ws, e)
	d.Amend = amend
	receipts, err := p.Submit(ctx, d)
	if err != nil {
		return Receipt{}, fmt.Errorf("nothing was recorded: %w", err)
	}
	return receipts[0], receipts[0].Refusal
}
