package api

import (
	"context"
	"time"

	"github.com/harness/harness/cmd/internal/calendar"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/schema/prices"
)

// StatusRequest gives the caller's zone, which says when today began.
type StatusRequest struct {
	Zone string `json:"zone"`
}

// Summary is the state of things, on one screen.
type Summary struct {
	Origin string `json:"origin"`
	Events uint64 `json:"events"`
	// Halted says why nothing can be logged now.
	Halted string `json:"halted,omitempty"`
	// Project names the caller's project; Mode and Paused are its policy's.
	Project  string               `json:"project"`
	Branch   string               `json:"branch,omitempty"`
	Mode     string               `json:"mode"`
	Paused   bool                 `json:"paused"`
	Sessions []presence.Session   `json:"sessions"`
	Findings []stagnation.Finding `json:"findings"`
	Today    spend.Sum            `json:"today"`
	Windows  []spend.Window       `json:"plan_windows,omitempty"`
	Legend
}

// Status sums up who is working, who is stuck and what today has cost.
var Status = Query("status", func(ctx context.Context, r *Reading, request StatusRequest) (Summary, error) {
	here, rules := r.Workspace(ctx), r.policyHere(ctx)
	summary := Summary{
		Origin: r.Origin, Halted: describeError(r.Pipeline.Halted()),
		Project: here.Checkout.Name, Mode: string(rules.Mode), Paused: rules.Flags.Paused,
		Sessions: presence.Live(r.Views, r.Now), Findings: stagnation.Open(r.Views, r.Now.Add(-24*time.Hour)),
		Windows: spend.Windows(r.Views, r.Now), Legend: r.legend(),
	}
	if git := here.Git(); git != nil && r.At.IsNow() {
		summary.Branch = git.Branch
	}
	for _, mark := range r.Views.Marks {
		summary.Events += mark.Position
	}
	for _, session := range summary.Sessions {
		summary.add(r, session.Origin, session.Project)
	}
	for _, finding := range summary.Findings {
		summary.add(r, finding.Origin, finding.Project)
	}
	table, _ := prices.InForce(string(r.Pipeline.Home()))
	zone, err := calendar.LoadZone(request.Zone)
	if err != nil {
		return summary, Usagef("%v", err)
	}
	from, to := spend.Day(r.Now, zone)
	summary.Today = spend.Between(r.Views, table, from, to, spend.Filter{})
	return summary, nil
})
