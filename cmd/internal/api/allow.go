package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/schema"
)

// AllowRequest names a refused event. Without Always or Revoke, its action is let through once.
type AllowRequest struct {
	ID string `json:"id"`
	// Always makes a standing exception, and Revoke takes back whatever was allowed.
	Always bool `json:"always,omitempty"`
	Revoke bool `json:"revoke,omitempty"`
}

// Allowed is the decision that was overruled.
type Allowed struct {
	Explanation
	// File says that the file which was asked about is approved too, for reading and editing.
	File bool `json:"file_approved,omitempty"`
}

// Allow lets the action of a refused event through, or takes that back.
var Allow = Action("allow", func(ctx context.Context, call *Call, request AllowRequest) (allowed Allowed, err error) {
	var refused *schema.Event
	err = call.Read(ctx, func(r *Reading) error {
		if refused, err = r.decidedEvent(ctx, request.ID); err == nil {
			allowed.Explanation = r.explain(refused)
		}
		return err
	})
	switch {
	case err != nil:
		return Allowed{}, err
	case !allowed.Allowable:
		return Allowed{}, fmt.Errorf("event %s is not an action that was refused on this machine: `harness why` lists those", request.ID)
	case request.Always && !wasQuestion(refused.Facts.Decision):
		return Allowed{}, fmt.Errorf("%s denied this, and only a question can have a standing exception: "+
			"`harness allow %s` lets it through once", allowed.Rule, request.ID)
	}
	allowed.File = len(refused.Facts.Decision.Noted(guards.AskedFileNote)) > 0
	allows := &schema.Allowance{
		Refusal: refused.Ref(), Action: refused.Facts.Guard.Action, Always: request.Always, Revoked: request.Revoke,
		Approves: decide.Approvals(refused, request.Always),
	}
	if request.Revoke {
		allows.Approves = slices.Concat(allows.Approves, decide.Approvals(refused, true))
	}
	e := &schema.Event{Header: schema.Header{Kind: schema.ActionAllowed, Source: schema.SourceOperator}}
	e.Project, e.Worktree, e.Facts.Allows = refused.Project, refused.Worktree, allows
	_, err = call.Pipeline.Append(ctx, nil, e, nil)
	return allowed, err
})

// wasQuestion also holds for a question that went out as a denial, because nobody could be asked.
func wasQuestion(d *schema.Decision) bool {
	return d.Wanted == schema.Ask || d.Verdict == schema.Ask
}

// Exceptions lists the decisions that this machine has a standing exception for, the oldest first.
var Exceptions = Query("allow.list", func(ctx context.Context, r *Reading, _ None) (Decisions, error) {
	list := Decisions{Now: r.Now, Decisions: []Explanation{}}
	for _, exception := range guards.Exceptions(r.Views, r.Origin) {
		e, err := r.decidedEvent(ctx, exception.Refusal.String())
		if err != nil {
			return Decisions{}, err
		}
		list.Decisions = append(list.Decisions, r.explain(e))
	}
	return list, nil
})
