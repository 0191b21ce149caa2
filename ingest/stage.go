package ingest

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/projections/deliveries"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
)

// stage decides a draft and folds it, so that the next draft is decided as if it had come alone.
func (p *Pipeline) stage(g *group, d *intake.Draft) Receipt {
	e, store, origin := d.Event, p.views.store, p.log.Origin()
	seq, found := p.recent.Find(store, origin, e.Session, e.Delivery)
	if !found && d.HookDelivery != nil && deliveries.Hooked(store, origin, e.Session) {
		seq, found = deliveries.Find(store, origin, e.Session, d.HookDelivery)
	}
	if found {
		return Receipt{Ref: schema.Ref{Origin: origin, Seq: seq}, Duplicate: true}
	}
	e.Origin = origin
	for _, prerequisite := range prerequisites(p.intake, store, d) {
		p.add(g, prerequisite)
	}

	p.number(g, e)
	if d.Amend != nil {
		if err := d.Amend(store, e); err != nil {
			return Receipt{Refusal: err}
		}
	}
	p.storeBulk(g, d)
	var outcome decide.Outcome
	if awaitsDecision(e) {
		e.Facts.Seen = p.newlySeen()
		outcome = decide.Decide(policies.For(store, e), store, e)
		d.SetOutcome(outcome)
	}
	p.add(g, d.Storable())
	return Receipt{Ref: e.Ref(), outcome: outcome}
}

func (p *Pipeline) number(g *group, e *schema.Event) {
	e.Format, e.Origin, e.Seq, e.Position = schema.Format, p.log.Origin(), g.lastSeq+1, g.lastSeq+1
	e.Recorded, e.Time = g.recorded, cmp.Or(e.Time, g.recorded)
}

func (p *Pipeline) add(g *group, e *schema.Event) {
	p.number(g, e)
	g.events, g.lastSeq = append(g.events, e), e.Seq
	p.staged.Seq, p.staged.Recorded = e.Seq, e.Recorded
	p.views.store.Apply(e)
	p.recent.Add(e)
}

func deepCopy[T any](original *T) (clone T) {
	data, err := schema.Marshal(original)
	if err == nil {
		err = schema.Unmarshal(data, &clone)
	}
	if err != nil {
		panic(err)
	}
	return clone
}

// storeBulk drops the reference to a text that cannot be stored, so that no rule relies on it.
func (p *Pipeline) storeBulk(g *group, d *intake.Draft) {
	e := d.Event
	for _, text := range d.LongTexts {
		g.hasBulk = true
		if err := p.content.Put(e.TextScope(), text.Ref, []byte(text.Text)); err != nil {
			slog.Error("a long text is kept only as an excerpt", "cause", err)
			e.Facts.Content = slices.DeleteFunc(e.Facts.Content, func(c schema.ContentRef) bool { return c.Ref == text.Ref })
		}
	}
}

// newlySeen lists the other origins that have advanced since the last decision.
func (p *Pipeline) newlySeen() []schema.Mark {
	var seen []schema.Mark
	marks := p.views.store.Marks()
	for _, mark := range marks {
		if mark.Origin != p.log.Origin() && !slices.Contains(p.reported, mark) {
			seen = append(seen, mark)
		}
	}
	p.reported = marks
	return seen
}
