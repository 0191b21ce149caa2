package replay

import (
	"fmt"
	"reflect"

	"github.com/harness/harness/ingest/steer"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
)

// AuditOptions say how decisions are checked.
type AuditOptions struct{}

// Decisions counts the decisions of a replay.
type Decisions struct {
	Checked      int `json:"checked"`
	Differ       int `json:"differ"`
	Unverifiable int `json:"unverifiable"`
}

// audit decides each of one origin's logged decisions again.
type audit struct {
	origin   string
	views    projections.Reader
	counts   Decisions
	problems []string
}

func newAudit(origin string, views projections.Reader, _ AuditOptions) (*audit, error) {
	return &audit{origin: origin, views: views}, nil
}

func (a *audit) visit(e *schema.Event) {
	logged := e.Facts.Decision
	if e.Origin != a.origin || logged == nil || e.Facts.Hook == nil {
		return
	}
	if e.Missing != 0 || e.Facts.TextDropped {
		a.counts.Unverifiable++
		return
	}
	asked := *e
	asked.Facts.Decision, asked.Text.Sent = nil, ""
	var again steer.Outcome
	if logged.Mode == schema.ModeOffline {
		again = steer.DecideOffline(&asked)
	} else {
		again = steer.Decide(policies.For(a.views, &asked), a.views, &asked)
	}
	a.counts.Checked++
	if !reflect.DeepEqual(&again.Decision, logged) {
		a.counts.Differ++
		a.problems = append(a.problems, fmt.Sprintf("event %s was decided %+v, and is now decided %+v", e.Ref(), *logged, again.Decision))
	}
}

func (a *audit) conclude(report *Report) {
	report.Decisions = a.counts
	report.Problems = append(report.Problems, a.problems[:min(1, len(a.problems))]...)
}
