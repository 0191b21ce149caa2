package ingest

import (
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// announcePrices logs the price table before a decision that may read it, unless
// it is the one last logged. Rules price from the log, so that they replay alike.
func (p *Pipeline) announcePrices(g *group, e *schema.Event) {
	if e.Facts.Hook == nil || e.Facts.Decision != nil {
		return
	}
	store := p.views.store
	if e.Facts.Today == nil && !spend.HasUsage(store, e.Session) {
		return
	}
	table, _ := prices.InForce(string(p.home)) // A file that cannot be used is left out, and doctor names it.
	facts := table.Facts()
	if logged, found := spend.Prices(store, p.log.Origin()); found && logged.Facts().Hash == facts.Hash {
		return
	}
	changed := &schema.Event{Header: schema.Header{Kind: schema.PricesChanged, Source: schema.SourceHarness}}
	changed.Facts.Prices = facts
	p.add(g, changed)
}
