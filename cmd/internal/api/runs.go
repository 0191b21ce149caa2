package api

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/budgets"
	"github.com/harness/harness/projections/runs"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
	"github.com/harness/harness/schema/prices"
)

// runTimeout is how long a command waits for a run to act on it.
const runTimeout = 30 * time.Second

// RunsRequest narrows the list of runs.
type RunsRequest struct {
	// Project is a project's name, remote or id, or "." for the caller's.
	Project string `json:"project,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

// RunList is runs, the latest first.
type RunList struct {
	Runs []run.Summary `json:"runs"`
	// More counts those beyond the limit.
	More int `json:"more,omitempty"`
}

// Runs lists headless runs.
var Runs = Action("runs", func(ctx context.Context, call *Call, request RunsRequest) (list RunList, err error) {
	call.CloseAbandonedRuns(ctx)
	err = call.Read(ctx, func(r *Reading) error {
		list = RunList{Runs: []run.Summary{}}
		ids, err := r.narrowTo(ctx, request.Project)
		if err != nil {
			return err
		}
		all := slices.DeleteFunc(runs.All(r.Views), func(each runs.Run) bool { return outside(ids, each.Project) })
		if request.Limit > 0 && len(all) > request.Limit {
			all, list.More = all[:request.Limit], len(all)-request.Limit
		}
		for _, each := range all {
			list.Runs = append(list.Runs, r.summarise(each))
		}
		return nil
	})
	return list, err
})

// ShowRun describes the run of this machine whose id begins as given.
var ShowRun = Action("runs.show", func(ctx context.Context, call *Call, prefix string) (run.Summary, error) {
	return call.findRun(ctx, prefix)
})

// StopRun asks a run to stop, and returns it once it has ended.
var StopRun = Action("runs.stop", func(ctx context.Context, call *Call, prefix string) (run.Summary, error) {
	current, err := call.findRun(ctx, prefix)
	if err != nil || current.Outcome != "" {
		return current, err
	}
	e := runEvent(schema.RunStopRequested, current.Provider, schema.Run{ID: current.ID})
	e.Source, e.Project = schema.SourceOperator, current.Project
	_, err = call.Pipeline.Append(ctx, nil, e, nil)
	for deadline := time.Now().Add(runTimeout); err == nil && current.Outcome == ""; current, err = call.findRun(ctx, current.ID) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return current, fmt.Errorf("the stop is recorded, but run %s has not ended yet: its `harness run` may be suspended", current.ID)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return current, err
})

// RunMessage is a message for a held run.
type RunMessage struct {
	Run string `json:"run"`
	run.Message
}

// SendToRun returns once a held run has taken the message.
var SendToRun = Action("runs.send", func(ctx context.Context, call *Call, request RunMessage) (run.Summary, error) {
	for deadline := time.Now().Add(runTimeout); ; {
		current, err := call.findRun(ctx, request.Run)
		switch {
		case err != nil:
			return current, err
		case current.Outcome != "":
			return current, fmt.Errorf("run %s has ended: continue it with `harness run --resume %[1]s %s PROMPT`", current.ID, current.Provider)
		case !current.Held:
			return current, fmt.Errorf("run %s takes no messages: it was not started with --hold", current.ID)
		case time.Now().After(deadline) || ctx.Err() != nil:
			return current, fmt.Errorf("run %s did not take the message", current.ID)
		}
		mailbox, _ := call.Mailboxes.LoadOrStore(current.ID, make(chan run.Message))
		select {
		case mailbox.(chan run.Message) <- request.Message:
			return current, nil
		case <-time.After(time.Second):
		}
	}
})

func (c *Call) findRun(ctx context.Context, prefix string) (summary run.Summary, err error) {
	c.CloseAbandonedRuns(ctx)
	err = c.Read(ctx, func(r *Reading) error {
		found, err := runs.Find(r.Views, r.Origin, prefix)
		summary = r.summarise(found)
		return err
	})
	return summary, err
}

func (c *Call) runAndPolicy(ctx context.Context, id string) (found runs.Run, inForce *policy.Policy, err error) {
	err = c.Read(ctx, func(r *Reading) (err error) {
		inForce = r.policyHere(ctx)
		found, err = runs.Find(r.Views, r.Origin, id)
		return err
	})
	return found, inForce, err
}

// summarise gives a run the part of its session's use that is its own.
func (r *Reading) summarise(each runs.Run) run.Summary {
	summary := run.Summary{Run: each, State: cmp.Or(string(each.Outcome), "running")}
	summary.Billing = cmp.Or(each.Billing, schema.BillingUnknown)
	before, after := each.UsedBefore, each.UsedAfter
	if each.Outcome == "" {
		after = *sessionUse(r.Views, r.spender(each.Project, each.Provider, each.Session))
	}
	summary.Use = run.Use{
		Tokens: max(after.Tokens-before.Tokens, 0), Unpriced: max(after.Unpriced-before.Unpriced, 0),
		Cost:      prices.Money(max(after.NanoUSD-before.NanoUSD, 0)),
		Estimated: prices.Money(max(after.EstimatedNanoUSD-before.EstimatedNanoUSD, 0)),
	}
	if session, found := sessions.Get(r.Views, each.Origin, each.SessionID()); found {
		summary.Title = session.Title.Text
	}
	return summary
}

func sessionUse(views projections.Reader, who budgets.Spender) *schema.Use {
	if who.Session == "" {
		return new(schema.Use)
	}
	sum := spend.Session(views, who.Prices, who.Session)
	return &schema.Use{Tokens: sum.Tokens(), Unpriced: sum.Unpriced, NanoUSD: int64(sum.Cost), EstimatedNanoUSD: int64(sum.Estimated)}
}

// CloseAbandonedRuns ends the runs whose `harness run` was killed. Their keepers have ended their processes.
func (s *Server) CloseAbandonedRuns(ctx context.Context) {
	var open []runs.Run
	if s.Pipeline.Peek(func(views projections.Reader) { open = runs.Open(views, s.Pipeline.Log().Origin()) }) != nil {
		return
	}
	for _, each := range open {
		if !run.Abandoned(s.Pipeline.Home(), each.ID) {
			continue
		}
		s.Refresh(ctx)
		err := s.closeRun(ctx, each, run.Ending{
			Verdict: run.Verdict{Outcome: schema.Stopped, Cause: "abandoned", Reason: "its `harness run` was killed"},
		})
		if err == nil && each.Session != "" {
			end := run.SessionEnd(each.ID, each.Provider, each.Session, schema.Stopped)
			_, err = s.Pipeline.Record(ctx, schema.SourceStream, []provider.Report{end})
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("an abandoned run could not be closed", "run", each.ID, "cause", err)
		}
	}
}
