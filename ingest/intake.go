package ingest

import (
	"context"
	"time"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// intake is the part of the pipeline that needs no log: it observes and
// redacts. It runs concurrently, and also in a hook's child while the daemon is down.
type intake struct {
	home       wire.Home
	secrets    *redact.Redactor
	workspaces *observe.Workspaces
	policies   *observe.Policies
	now        func() time.Time
}

// newIntake makes an intake that knows no origin yet.
func newIntake(home wire.Home, now func() time.Time) intake {
	secrets := Secrets(home)
	return intake{home, secrets, observe.NewWorkspaces(""), observe.NewPolicies(string(home), secrets), now}
}

// Draft is an event that is ready for the writer: observed and redacted, but not yet numbered or decided.
type Draft struct {
	Event *schema.Event
	// Amend, if set, runs on the writer just before the event is logged, so
	// that it can check or complete the event against the very latest views.
	// An error refuses this draft alone. What it adds is not redacted.
	Amend Amendment

	place place
	// twin is the delivery key under which a hook would have reported the same thing.
	twin   []byte
	before []*schema.Event
	bulk   []bulkText
	// private says that the text may be judged but not kept: the policy forbids it, or it is too large.
	private  bool
	rewrites []func(string) string
}

// place is what the writer needs in order to announce a draft's worktree.
type place struct {
	Root       string
	Repository bool
	Checkout   schema.Checkout
}

func noEnv(string) string { return "" }

// observation starts the event that a report becomes.
func (in *intake) observation(source schema.Source, r *provider.Report, ws *observe.Workspace, env func(string) string) *observe.Observation {
	e := &schema.Event{Facts: r.Facts, Text: r.Text}
	e.Kind, e.Source, e.Provider, e.Time = r.Kind, source, r.Provider, r.Time
	e.Project, e.Worktree = ws.Project, ws.Worktree
	if e.Time == 0 {
		e.Time = schema.At(in.now())
	}
	if r.Session != "" {
		e.Session, e.Facts.SessionName = schema.SessionID(r.Provider, r.Session), r.Session
	}
	if r.Key != "" {
		e.Delivery = deliveryKey(source, r)
	}
	o := &observe.Observation{Event: e, Dir: r.Dir, Workspace: ws, Home: string(in.home), Env: env, Secrets: in.secrets}
	for _, path := range r.Paths {
		o.Paths = append(o.Paths, observe.Absolute(path, r.Dir, env("HOME")))
	}
	return o
}

func deliveryKey(source schema.Source, r *provider.Report) []byte {
	return schema.DeliveryKey(string(source), string(r.Provider), r.Session, r.Key)
}

// draft redacts an observed event and sets its long texts aside.
func (in *intake) draft(o *observe.Observation) *Draft {
	d := &Draft{Event: o.Event, place: placeOf(o.Workspace), before: o.Before, rewrites: o.Rewrites}
	in.secure(d)
	if !o.Policy.Record.Content {
		d.private, d.bulk, d.Event.Facts.Content = true, nil, nil
	}
	return d
}

// secure makes a draft's event fit to be stored.
func (in *intake) secure(d *Draft) {
	const surelyFits = 64 << 10
	bytes := redactEvent(in.secrets, d.Event)
	d.bulk = excerptLongTexts(d.Event)
	if bytes > surelyFits {
		d.private = shrink(d.Event)
	}
}

func placeOf(ws *observe.Workspace) place {
	return place{Root: ws.Root, Repository: ws.IsRepository(), Checkout: ws.Checkout}
}

// draftReports prepares what a transcript or stream reports.
func (in *intake) draftReports(ctx context.Context, source schema.Source, reports []provider.Report) []*Draft {
	drafts := make([]*Draft, len(reports))
	var previous *observe.Observation
	for i := range reports {
		r := &reports[i]
		var o *observe.Observation
		if previous != nil && r.Dir == previous.Dir && r.Remote == reports[i-1].Remote {
			o = in.observation(source, r, previous.Workspace, noEnv)
			o.Policy = previous.Policy
		} else {
			o = in.observation(source, r, in.workspaces.Find(ctx, r.Dir, r.Remote), noEnv)
			in.setPolicyFromFiles(o)
		}
		observe.Run(ctx, o)
		drafts[i], previous = in.draft(o), o
		if r.Key != "" && hooksAlsoReport(r.Kind) {
			drafts[i].twin = deliveryKey(schema.SourceHook, r)
		}
	}
	return drafts
}

// hooksAlsoReport leaves out usage, of which a later report may be the fuller one.
func hooksAlsoReport(kind schema.Kind) bool {
	switch kind {
	case schema.SessionStart, schema.PromptSubmit, schema.SubagentStart, schema.SubagentStop, schema.ResponseAfter, schema.Stop:
		return true
	default:
		return kind.BeforeAction() || kind.AfterAction()
	}
}
