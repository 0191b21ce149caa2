package usage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// Session is one session to analyse.
type Session struct {
	// Name is the provider's id, and Project the project's name.
	Name, Project string
	// Events are all of the session's, since earlier ones shape the context of later ones.
	Events []*schema.Event
	// Charge finds a request in the spend view.
	Charge func(provider schema.Provider, request string) (spend.Charge, bool)
}

// Analysis is a report in the making.
type Analysis struct {
	report  Report
	causes  map[string]*Row
	groups  map[[2]string]*Row
	misses  map[string]*Miss
	savings map[string]*Saving
}

// New begins a report.
func New(by Grouping) *Analysis {
	return &Analysis{
		report: Report{By: by, Results: []Evidence{}},
		causes: map[string]*Row{}, groups: map[[2]string]*Row{}, misses: map[string]*Miss{}, savings: map[string]*Saving{},
	}
}

// Add takes in one session.
func (a *Analysis) Add(session *Session) {
	a.report.Sessions++
	a.report.Context.Points = nil
	for _, t := range threadsOf(session) {
		w := walk{Analysis: a, session: session, thread: t, late: t.reportsLate(), waiting: t.arrivals}
		w.run()
	}
}

// A walk goes through one thread's requests, keeping its window and its cache.
type walk struct {
	*Analysis
	session *Session
	thread  *thread
	late    bool
	// waiting has the arrivals that no request has sent yet.
	waiting []*part
	window  window
	cache   cache
	// before is the last request of the conversation.
	before *request
	// long gathers what the thread paid for a long context.
	long longContext
}

func (w *walk) run() {
	counted := 0
	for i, r := range w.thread.requests {
		if r.counted {
			counted++
			if w.thread.agent != "" {
				w.report.Subagents.add(r.price(r.Tokens))
			}
		}
		if !w.thread.isAside(i, w.before) {
			w.step(r)
		} else if r.counted {
			w.cause(causeAside, true).add(r.price(r.Tokens))
		}
	}
	if w.thread.agent != "" && counted > 0 {
		w.report.Subagents.Agents++
		w.report.Subagents.Requests += counted
	}
	for _, p := range w.window.all {
		w.addPart(p)
	}
	w.noteLongContext()
}

func (r *request) price(tokens schema.Tokens) Amount { return amountOf(r.Price(tokens)) }

func (w *walk) step(r *request) {
	arrivals := w.sentBy(r)
	compacted := w.thread.compactedBetween(w.before, r)
	switch {
	case w.before == nil:
		w.window.open(r, arrivals)
	case compacted:
		w.window.compact(r)
	default:
		w.window.grow(r, w.before.Tokens.Output, arrivals)
	}
	if r.counted {
		miss := w.charge(r, compacted)
		if context := &w.report.Context; w.thread.agent == "" {
			context.Peak = max(context.Peak, r.Tokens.Prompt())
			context.Points = append(context.Points, Point{r.Time, r.Tokens.Prompt(), compacted, miss})
			if compacted {
				context.Compactions++
			}
		}
	}
	w.cache.note(r.Tokens)
	w.before = r
}

// sentBy takes from the waiting arrivals those that a request was the first to send.
func (w *walk) sentBy(r *request) (sent []*part) {
	var held []*part
	for len(w.waiting) > 0 && w.waiting[0].time <= r.Time {
		p := w.waiting[0]
		w.waiting = w.waiting[1:]
		// A result that is dated with the request, or written down ahead of it, answers that request's own call.
		ownCall := p.time == r.Time || (w.late && (w.before == nil || p.time > w.before.Time))
		if p.cause == causeResults && ownCall {
			held = append(held, p)
		} else {
			sent = append(sent, p)
		}
	}
	if len(held) > 0 {
		// The held ones go back into the places that were just taken, so the rest is not copied.
		start := len(w.thread.arrivals) - len(w.waiting) - len(held)
		w.waiting = w.thread.arrivals[start:]
		copy(w.waiting, held)
	}
	return sent
}

// charge shares out the whole price of a request, and returns the cause of its cache miss, if it had one.
// Missed tokens pay their part as if they had been cached, and the surcharge goes to the miss.
func (w *walk) charge(r *request, compacted bool) (miss string) {
	t := r.Tokens
	w.cause(causeOutput, true).add(r.price(schema.Tokens{Output: t.Output}))
	w.cause(causeSearches, true).add(r.price(schema.Tokens{Searches: t.Searches}))
	cached := r.price(schema.Tokens{CacheRead: t.CacheRead})
	fresh := r.price(schema.Tokens{Input: t.Input, CacheWrite: t.CacheWrite, CacheWriteHour: t.CacheWriteHour})
	if missed := w.cache.missed(t); missed > 0 {
		paid := fresh.take(missed)
		surcharge := max(paid.USD-r.price(schema.Tokens{CacheRead: missed}).USD, 0)
		cached.add(Amount{missed, paid.USD - surcharge})
		miss = w.cache.whyMissed(w.before, r, compacted)
		w.addMiss(r, miss, Amount{missed, surcharge})
	}
	w.window.charge(cached, fresh)
	w.long.add(r, cached)
	return miss
}

func (w *walk) addMiss(r *request, cause string, missed Amount) {
	if w.misses[cause] == nil {
		w.misses[cause] = &Miss{Cause: cause}
	}
	w.misses[cause].Requests++
	w.misses[cause].add(missed)
	w.cause(causeMisses, true).USD += missed.USD
	w.noteMiss(r, cause, missed)
}

func (w *walk) addPart(p *part) {
	if p.total().Tokens == 0 {
		return
	}
	w.cause(p.cause, false).include(p)
	if p.cause == causeHarness && p.arrivalCounted {
		w.report.Injected.Characters += p.bytes
	}
	if p.cause != causeResults {
		return
	}
	w.noteResult(p)
	key := [2]string{p.tool}
	if w.report.By == ByFile {
		key = [2]string{p.file, w.session.Project}
	}
	if key[0] != "" {
		if w.groups[key] == nil {
			w.groups[key] = &Row{Key: key[0], Project: key[1]}
		}
		w.groups[key].include(p)
	}
}

func (p *part) total() Amount {
	return Amount{p.first.Tokens + p.again.Tokens, p.first.USD + p.again.USD}
}

func (row *Row) include(p *part) {
	if p.arrivalCounted {
		row.Added += p.added
		if p.cause == causeResults {
			row.Results++
		}
	}
	row.add(p.total())
	row.Reread += p.again.USD
}

func (a *Analysis) cause(key string, measured bool) *Row {
	if a.causes[key] == nil {
		a.causes[key] = &Row{Key: key, Measured: measured}
	}
	return a.causes[key]
}

// Report ends the analysis. total is what spend gives for the same sessions and period.
func (a *Analysis) Report(total spend.Sum) Report {
	report := a.report
	report.Total = total
	if report.Sessions > 1 {
		report.Context.Points = nil
	}
	if left := unexplained(total, slices.Collect(maps.Values(a.causes))); left.Tokens != 0 || max(left.USD, -left.USD) >= prices.Cent {
		a.cause(causeNotItemised, true).add(left)
	} else {
		// Spend rounds once for a quarter-hour, and this for each request. They differ by billionths of a dollar.
		a.cause(causeOutput, true).add(left)
	}
	report.Injected.Amount = a.cause(causeHarness, false).Amount

	rows := slices.Collect(maps.Values(a.groups))
	if report.By == ByCause {
		rows = slices.Collect(maps.Values(a.causes))
	}
	report.Rest = unexplained(total, rows)
	report.Rows = []Row{}
	for _, row := range rows {
		if row.Amount != (Amount{}) {
			report.Rows = append(report.Rows, *row)
		}
	}
	slices.SortFunc(report.Rows, func(x, y Row) int {
		return cmp.Or(cmp.Compare(y.USD, x.USD), cmp.Compare(y.Tokens, x.Tokens), cmp.Compare(x.Key, y.Key), cmp.Compare(x.Project, y.Project))
	})
	report.Misses = []Miss{}
	for _, miss := range a.misses {
		report.Misses = append(report.Misses, *miss)
	}
	slices.SortFunc(report.Misses, func(x, y Miss) int { return cmp.Or(cmp.Compare(y.USD, x.USD), cmp.Compare(x.Cause, y.Cause)) })
	report.Savings = a.largestSavings()
	return report
}

func unexplained(total spend.Sum, rows []*Row) Amount {
	left := amountOf(total)
	for _, row := range rows {
		left = left.minus(row.Amount)
	}
	return left
}
