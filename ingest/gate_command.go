package ingest

import (
	"context"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/gate"
	"github.com/harness/harness/ingest/intake"
)

// PlanGates makes the plan by which the operator runs gates and checkers now, reusing no result.
func (p *Pipeline) PlanGates(ctx context.Context, dir string, gates, checks []string) *gate.Plan {
	o := p.atDirectory(ctx, dir)
	return p.newPlan(o.Workspace, o.Policy, &decide.Needs{Gates: gates, Forced: gates, Checks: checks})
}

// RecordGates logs the results of such a plan.
func (p *Pipeline) RecordGates(ctx context.Context, dir string, result *gate.Result) error {
	o := p.atDirectory(ctx, dir)
	var drafts []*intake.Draft
	for i := range min(len(result.Inspection.Gates), len(result.Reports)) {
		drafts = append(drafts, p.gateDraft(o, &result.Inspection.Gates[i], &result.Reports[i]))
	}
	_, err := p.Submit(ctx, drafts...)
	return err
}
