package ingest

import (
	"slices"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// prerequisites returns the events that a draft refers to and that the log lacks. They are logged
// just ahead of it, so that the log alone is enough to read the draft's event and to decide it again.
func prerequisites(in *intake.Intake, views projections.Reader, d *intake.Draft) []*schema.Event {
	return slices.Concat(newPolicyFiles(views, d), assignProject(in, views, d), newPrices(in, views, d.Event))
}

// newPolicyFiles records the policy files that a draft names. They are masked already.
func newPolicyFiles(views projections.Reader, d *intake.Draft) []*schema.Event {
	// The views are asked, not a delivery key: if the first record's text is ever lost, the files must be logged again.
	if policies.Recorded(views, d.Event.Origin, d.PolicyFiles.Hash) {
		return nil
	}
	return []*schema.Event{policies.Record(d.PolicyFiles.Files)}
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
