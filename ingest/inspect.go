package ingest

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/gate"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

const (
	// maxGateSeconds leaves time for git and the daemon within the three minutes that a client gives the hook.
	maxGateSeconds = 150
	lockWait       = 10 * time.Second
	// listTimeout is the part of a hook's second that the daemon may spend on naming a turn's changes.
	listTimeout = 300 * time.Millisecond
	listedFiles = 50
)

// inspect returns a plan when the event cannot be decided before the hook has
// run gates. Once the request carries their results, it adds them to the
// observation and returns the events to log ahead of it.
// At the end of a turn that needs no gates, it returns what listChanges needs.
func (p *Pipeline) inspect(
	ctx context.Context, request *wire.HookRequest, o *observe.Observation,
) (plan []byte, listing *gate.Plan, results []*intake.Draft) {
	e := o.Event
	if !isSessionHook(o) {
		return nil, nil, nil
	}
	if len(request.Inspection) > 0 {
		var result gate.Result
		if err := schema.Unmarshal(request.Inspection, &result); err != nil || len(result.Reports) != len(result.Inspection.Gates) {
			slog.Error("the results of a hook's gates are unreadable", "cause", err)
			return nil, nil, nil
		}
		return nil, nil, p.attachResult(o, &result)
	}

	p.observeCommitted(ctx, o, listPatience(request))
	endsTurn := e.Kind == schema.Stop || e.Kind == schema.TurnFailed || e.Kind == schema.TurnInterrupted
	if !endsTurn && !decide.MayNeed(o.Policy, e.Kind) {
		return nil, nil, nil
	}
	err := p.Peek(func(views projections.Reader) {
		if _, repeated := deliveries.Find(views, e.Origin, e.Session, e.Delivery); repeated {
			return
		}
		needs := decide.NeedsOf(o.Policy, views, e)
		listing = p.planFor(views, o, &needs)
		if needs.Any() {
			// It shares the views' slices, so it is encoded while they hold still.
			plan, _ = schema.Marshal(listing)
		}
	})
	if err != nil || !endsTurn {
		listing = nil
	}
	return plan, listing, nil
}

// listChanges names a turn's changed files. Unless the turn has committed, its snapshot knows them and git is not asked again.
func listChanges(ctx context.Context, request *wire.HookRequest, plan *gate.Plan, taken *snapshot.Result) *schema.Inspection {
	if head, files, complete := uncommittedIn(taken); complete && plan.ComparesWith(head) {
		return gate.Describe(plan, head, files, listedFiles)
	}
	ctx, cancel := context.WithTimeout(ctx, listPatience(request))
	defer cancel()
	return gate.List(ctx, plan, listedFiles)
}

// isSessionHook holds for a hook that awaits a decision, from a session that works in some directory.
func isSessionHook(o *observe.Observation) bool {
	return o.Event.Facts.Hook != nil && o.Event.Session != "" && o.Workspace.Root != ""
}

func listPatience(request *wire.HookRequest) time.Duration {
	wait, _ := time.ParseDuration(request.Getenv("HARNESS_HOOK_WAIT"))
	return max(listTimeout, wait/4)
}

func (p *Pipeline) planFor(views projections.Reader, o *observe.Observation, needs *decide.Needs) *gate.Plan {
	e := o.Event
	plan := p.newPlan(o.Workspace, o.Policy, needs)
	plan.Holder = schema.LockHolder{Provider: e.Provider, Session: e.Facts.SessionName}
	if needs.Baseline {
		plan.TakeBaseline = true
		return plan
	}
	if !e.Kind.BeforeAction() {
		plan.Baseline = turns.Baseline(views, e)
	}
	session := turns.Get(views, e.Origin, e.Session)
	// What a command ships is all that the session has done, not this turn's part alone.
	if base, known := session.Base(e.Worktree); known && e.Kind.BeforeAction() {
		plan.Base, plan.FromNothing, plan.Unpushed = base.First, base.First == "", true
		plan.Since = base.FirstAt.Std()
	} else if known && !base.Stale {
		plan.Base, plan.FromNothing = base.Turn, base.Turn == ""
		plan.Since = base.TurnAt.Std()
	}
	for i := range plan.Gates {
		g := &plan.Gates[i]
		for _, result := range turns.Reusable(views, e, g.Name) {
			g.Known = append(g.Known, gate.Known(result))
		}
	}
	return plan
}

func (p *Pipeline) newPlan(ws *observe.Workspace, settings *policy.Policy, needs *decide.Needs) *gate.Plan {
	plan := &gate.Plan{
		Root: ws.Root, Repository: ws.IsRepository(), Only: needs.Only, Ignored: registry.LessonFiles(), CodePaths: settings.CodePaths,
		AppendFiles: settings.Grind.AppendFiles, Timeout: time.Duration(min(settings.Grind.TimeoutSeconds, maxGateSeconds)) * time.Second,
		Lock: p.intake.Home.Path("locks", ws.Worktree), LockWait: lockWait,
		Checks: needs.Checks, CommentsMode: settings.Comments.Mode, MinRun: settings.Duplication.MinRun,
	}
	if needs.Evidence {
		plan.EvidenceDir = settings.ShipGate.EvidenceDir
	}
	for _, name := range needs.Gates {
		plan.Gates = append(plan.Gates, gate.Gate{
			Name: name, Argv: decide.GateCommand(settings, name), Always: slices.Contains(needs.Forced, name),
		})
	}
	return plan
}

// attachResult gives the event all that its decision reads, and each gate an event of its own.
func (p *Pipeline) attachResult(o *observe.Observation, result *gate.Result) []*intake.Draft {
	e := o.Event
	if e.Kind == schema.PromptSubmit {
		e.Facts.Baseline = result.Baseline
		return nil
	}
	var drafts []*intake.Draft
	for i, run := range result.Inspection.Gates {
		report := &result.Reports[i]
		drafts = append(drafts, p.gateDraft(o, &run, report))
		if run.Outcome == schema.GateFail {
			drafts = append(drafts, p.lessonDrafts(o, &run, report)...)
		}
		if run.Outcome == schema.GateFail || run.Outcome == schema.GateConfig {
			e.Text.GateReports = append(e.Text.GateReports, *report)
		}
	}
	e.Facts.Inspection, e.Text.Violations = &result.Inspection, result.Violations
	return drafts
}

func (p *Pipeline) gateDraft(o *observe.Observation, run *schema.GateRun, report *schema.GateReport) *intake.Draft {
	e := new(schema.Event)
	e.Kind = schema.GateFinished
	e.Facts.Gate, e.Text.GateReports = new(deepCopy(run)), []schema.GateReport{deepCopy(report)}
	e.Facts.Git = o.Workspace.Git()
	d := p.intake.PrepareBeside(o, e, run.Name)
	d.Private = !o.Policy.Record.Content
	return d
}

// deepCopy lets two events hold the same value, which redaction changes in place.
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
