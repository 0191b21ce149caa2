package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

const (
	// longContextTokens and largeResultTokens are the sizes beyond which a context or a result counts as a saving.
	longContextTokens = 100_000
	largeResultTokens = 5_000

	listedSavings  = 3
	listedEvidence = 3
	listedResults  = 5
	subjectLength  = 80
)

// A habit is a kind of saving. Its finding has a place for the number of cases, counted in its unit.
type habit struct{ kind, unit, finding, advice string }

var (
	pauses = habit{
		"pauses", "pause", "%s outlasted the cache, so the context was paid for again.",
		"Compact before a break, or begin a new session after it.",
	}
	modelChanges = habit{
		"model-changes", "change", "%s of model within a conversation left the cache behind.",
		"Choose the model at the start, or give the other model a subagent.",
	}
	longContexts = habit{
		"long-contexts", "conversation", "%s grew past " + show.Count(longContextTokens) + " tokens, and re-read the excess at every request.",
		"Compact, or begin a new session, between tasks.",
	}
	largeResults = habit{
		"large-results", "result", "%s brought more than " + show.Count(largeResultTokens) + " tokens, and the excess stayed in the context.",
		"Read a range of lines, filter output, or leave the reading to a subagent.",
	}
	repeatedReads = habit{
		"repeated-reads", "read", "%s returned text that the context already held.",
		"Tell the agent not to read a file again unless it has changed.",
	}
)

func (a *Analysis) note(h habit, e Evidence) {
	if e.USD <= 0 {
		return
	}
	s := a.savings[h.kind]
	if s == nil {
		s = &Saving{Kind: h.kind, Advice: h.advice}
		a.savings[h.kind] = s
	}
	s.USD += e.USD
	s.Cases++
	s.Finding = fmt.Sprintf(h.finding, show.Plural(s.Cases, h.unit))
	s.Evidence = keepDearest(s.Evidence, e, listedEvidence)
}

func keepDearest(list []Evidence, e Evidence, most int) []Evidence {
	list = append(list, e)
	slices.SortStableFunc(list, func(x, y Evidence) int { return cmp.Or(cmp.Compare(y.USD, x.USD), cmp.Compare(y.Tokens, x.Tokens)) })
	return list[:min(len(list), most)]
}

func (a *Analysis) largestSavings() []Saving {
	all := []Saving{}
	for _, s := range a.savings {
		all = append(all, *s)
	}
	slices.SortFunc(all, func(x, y Saving) int { return cmp.Or(cmp.Compare(y.USD, x.USD), cmp.Compare(x.Kind, y.Kind)) })
	return all[:min(len(all), listedSavings)]
}

func (w *walk) noteMiss(r *request, cause string, missed Amount) {
	e := Evidence{Session: w.session.Name, Event: r.event, Time: r.Time, Tokens: missed.Tokens, USD: missed.USD}
	switch cause {
	case missPause:
		e.What = "after a pause of " + strings.TrimSuffix(r.Time.Sub(w.before.Time).Round(time.Minute).String(), "0s")
		w.note(pauses, e)
	case missModel:
		e.What = "from " + w.before.Model + " to " + r.Model
		w.note(modelChanges, e)
	}
}

func (w *walk) noteResult(p *part) {
	name, _, _ := strings.Cut(p.tool, " ")
	what := schema.OneLine(name+" "+p.subject, subjectLength)
	e := Evidence{Session: w.session.Name, Event: p.event, Time: p.time, What: what, Tokens: p.added, USD: p.total().USD}
	w.report.Results = keepDearest(w.report.Results, e, listedResults)
	if p.repeats {
		w.note(repeatedReads, e)
	} else if p.added > largeResultTokens {
		e.USD = prices.Money(share(int64(e.USD), p.added-largeResultTokens, p.added))
		w.note(largeResults, e)
	}
}

// longContext is what one thread paid to re-read its context beyond longContextTokens.
type longContext struct {
	first    *request
	requests int
	peak     int64
	usd      prices.Money
}

func (l *longContext) add(r *request, cached Amount) {
	if excess := cached.Tokens - longContextTokens; excess > 0 {
		l.first, l.peak = cmp.Or(l.first, r), max(l.peak, r.Tokens.Prompt())
		l.requests++
		l.usd += cached.take(excess).USD
	}
}

func (w *walk) noteLongContext() {
	if l := w.long; l.first != nil {
		what := "the peak of " + show.Plural(l.requests, "long request")
		w.note(longContexts, Evidence{Session: w.session.Name, Event: l.first.event, Time: l.first.Time, What: what, Tokens: l.peak, USD: l.usd})
	}
}
