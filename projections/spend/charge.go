package spend

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// Charge is one request, with all reports of it merged, as Summarise counts it.
type Charge struct {
	// Session is the id of the session that pays, which for a fork's copy is the parent.
	Session string
	Time    schema.Time
	Model   string
	Tokens  schema.Tokens
	// Admitted says that the request is within the query's period and filter.
	Admitted bool
	// Price prices any tokens at the rates that this request paid.
	Price func(schema.Tokens) Sum
}

// ChargeOf finds a request by its provider's id. It does not apply the query's Billing.
func ChargeOf(r projections.Reader, table *prices.Table, query *Query, provider schema.Provider, id string) (Charge, bool) {
	known, found := requests.Get(r, schema.ID(string(provider), id))
	if !found {
		return Charge{}, false
	}
	e := known.entry()
	l := line{Owner: e.Owner, Model: e.Model, Service: e.Service}
	pricer := NewPricer(r, table, e.Owner.Session, l.Model)
	return Charge{
		Session: e.Owner.Session, Time: known.Seen.Time, Model: known.Model, Tokens: known.Tokens,
		Admitted: query.Filter.admits(&l) && periodOf(query.From, query.To).has(e.Quarter),
		Price: func(tokens schema.Tokens) Sum {
			b := bucket{Quarter: e.Quarter, Band: e.Band, Count: count{Tokens: tokens}}
			return b.priced(&pricer, l.Service)
		},
	}, true
}
