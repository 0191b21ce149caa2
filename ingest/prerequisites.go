package ingest

import (
	"slices"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// prerequisites returns the events that a draft refers to and that the log lacks. They are logged
// just ahead of it, so that the log alone is enough to read the draft's event and to decide it again.
func prerequisites(in *intake.Intake, views projections.Reader, d *intake.Draft) []*schema.Event {
	return slices.Concat(newPolicyFiles(views, d), newWorktree(in, views, d), newPrices(in, views, d.Event))
}

// newPolicyFiles records the policy files that a draft names. They are masked already.
func newPolicyFiles(views projections.Reader, d *intake.Draft) []*schema.Event {
	// The views are asked, not a delivery key: if the first record's text is ever lost, the files must be logged again.
	if policies.Recorded(views, d.Event.Origin, d.PolicyFiles.Hash) {
		return nil
	}
	return []*schema.Event{policies.Record(d.PolicyFiles.Files)}
}

// newWorktree describes a draft's worktree when it is new, and adds an alias when its project's identity has changed.
func newWorktree(in *intake.Intake, views projections.Reader, d *intake.Draft) []*schema.Event {
	e, place := d.Event, d.Place
	if place.Root == "" {
		return nil
	}
	known, found := projects.GetWorktree(views, e.Worktree)
	if found && !place.Repository && place.Checkout.Basis == schema.BasisPath {
		// The repository is gone, and its history is still that project's.
		e.Project = known.Project
	}
	if found && known.Project == e.Project {
		return nil
	}
	describe := func(kind schema.Kind, checkout schema.Checkout) *schema.Event {
		about := &schema.Event{Header: schema.Header{Kind: kind, Source: schema.SourceHarness, Project: e.Project, Worktree: e.Worktree}}
		about.Facts.Checkout, about.Text.File = &checkout, place.Root
		in.Redact(about)
		return about
	}
	events := []*schema.Event{describe(schema.ProjectSeen, place.Checkout)}
	// With another root commit, another repository has been put in the same directory.
	if found && (known.RootCommit == "" || known.RootCommit == place.Checkout.RootCommit) {
		alias := place.Checkout
		alias.Was = known.Project
		events = append(events, describe(schema.ProjectAlias, alias))
	}
	return events
}

// newPrices records the price table before a decision that may read it, unless
// it is the one last logged. Rules price from the log, so that they replay alike.
func newPrices(in *intake.Intake, views projections.Reader, e *schema.Event) []*schema.Event {
	if !awaitsDecision(e) {
		return nil
	}
	if e.Facts.Today == nil && !spend.HasUsage(views, e.Session) {
		return nil
	}
	table, _ := prices.InForce(string(in.Home)) // A file that cannot be used is left out, and doctor names it.
	facts := table.Facts()
	if logged, found := spend.Prices(views, e.Origin); found && logged.Facts().Hash == facts.Hash {
		return nil
	}
	changed := &schema.Event{Header: schema.Header{Kind: schema.PricesChanged, Source: schema.SourceHarness}}
	changed.Facts.Prices = facts
	return []*schema.Event{changed}
}

// awaitsDecision is false for a spooled hook, which has had its answer.
func awaitsDecision(e *schema.Event) bool { return e.Facts.Hook != nil && e.Facts.Decision == nil }
