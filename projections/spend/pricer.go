package spend

import (
	"math/big"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// Pricer prices one session's use of one model: by the table, or else at what
// the client says that it cost, or else by an estimate. No model is free by default.
type Pricer struct {
	listed, similar *prices.Model
	// reported is the client's fullest total with a cost, for a model that is not listed.
	reported counter
}

// NewPricer finds the prices for a model in a session, which is given by its id.
func NewPricer(r projections.Reader, table *prices.Table, session, model string) Pricer {
	p := Pricer{listed: table.Find(model)}
	if p.listed.Rate(0, "", 0) != nil {
		return p
	}
	p.similar = table.Estimate(model)
	totals, _ := counters.Get(r, session)
	for _, total := range totals {
		if total.Model == model && total.Cost > p.reported.Cost {
			p.reported = total
		}
	}
	return p
}

// Price gives the cost of tokens, or an estimate of it. One of the two is zero.
func (p *Pricer) Price(at schema.Time, service string, band prices.Band, tokens schema.Tokens) (cost, estimated prices.Money) {
	if rate := p.listed.Rate(at, service, band); rate != nil {
		return rate.Cost(tokens), 0
	}
	rate := p.similar.Rate(at, service, band)
	if rate == nil {
		return 0, 0
	}
	// The client gives only a total, so each request gets the share that it would have at the similar model's rates.
	if whole := p.weight(p.reported.Count.Tokens); whole > 0 {
		return shareOf(p.reported.Cost, p.weight(tokens), whole), 0
	}
	return 0, rate.Cost(tokens)
}

// shareOf returns total × part / whole, to the nearest unit.
func shareOf(total, part, whole prices.Money) prices.Money {
	// This keeps a senseless reported cost from overflowing a sum.
	const most = 1_000_000 * prices.Dollar
	share := new(big.Int).Mul(big.NewInt(int64(total)), big.NewInt(int64(part)))
	share.Add(share, big.NewInt(int64(whole/2)))
	share.Quo(share, big.NewInt(int64(whole)))
	if !share.IsInt64() {
		return most
	}
	return min(prices.Money(share.Int64()), most)
}

// weight leaves out what a total may not tell: service tiers, sizes of prompt, and how long the cache was kept.
func (p *Pricer) weight(tokens schema.Tokens) prices.Money {
	tokens.CacheWriteHour = 0
	return p.similar.Rate(0, "", 0).Cost(tokens)
}

func (b *bucket) priced(p *Pricer, service string) Sum {
	t, at := b.Count.Tokens, b.Quarter.start()
	sum := Sum{
		Requests: b.Count.Requests, Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite,
		CacheWriteHour: t.CacheWriteHour, Reasoning: t.Reasoning, Searches: t.Searches,
	}
	sum.Cost, sum.Estimated = p.Price(at, service, b.Band, t)
	if sum.Cost == 0 && p.listed.Rate(at, service, b.Band) == nil {
		sum.Unpriced = t.Sum()
	}
	return sum
}
