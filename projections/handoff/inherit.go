package handoff

import (
	"cmp"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
)

// maxLineage bounds how many predecessors show through a slice.
const maxLineage = 16

// at finds a slice as it was when it was inherited.
func at(r projections.Reader, link Link) (record, bool) {
	key := projections.Key(link.Origin, link.Session)
	rec, ok := records.Get(r, key)
	if ok && rec.Seq != link.Seq {
		for _, old := range frozen.Range(r, projections.Key(key, projections.Ordinal(link.Seq)), projections.Key(key, "~")) {
			return old, true
		}
	}
	return rec, ok
}

// resolve lays the session's own work over its predecessor's, if it went on with that.
func (rec *record) resolve(r projections.Reader, viewer string, depth int) Slice {
	own := rec.clone()
	own.Spans = []Span{{rec.Origin, rec.ID, rec.TaskSeq, rec.Seq}}
	own.dropAltered()
	own.dropAllowed(r)
	judged := own.addGates(r)
	if depth == 0 || rec.From == (Link{}) {
		return own
	}
	parent, ok := at(r, rec.From)
	if !ok || !trust.Handoff(r, viewer, parent.Origin, parent.ID) {
		return own
	}
	base := parent.resolve(r, viewer, depth-1)
	if !rec.adopts(&base) {
		// Whether it adopts was read from the predecessor's words too.
		own.From, own.Spoken = Link{}, slices.Concat(own.Spoken, base.Spoken)
		return own
	}
	for _, field := range rec.Uninherited {
		base.clear(field)
	}
	if !judged {
		own.Gaps, own.Unmet = base.Gaps, base.Unmet
	}
	own.Lineage = append([]Link{rec.From}, base.Lineage...)
	own.layOver(&base)
	return own
}

// adopts reports whether the session went on with the work that it was told of.
func (rec *record) adopts(base *Slice) bool {
	return rec.Adopted || !rec.OpeningUnknown && base.ContinuedBy(rec.Opening)
}

// dropAltered withholds the texts that no longer match their events.
func (s *Slice) dropAltered() {
	for _, quote := range s.quotes() {
		if !quote.Intact() {
			*quote = schema.Quote{}
			s.Withheld++
		}
	}
	for _, list := range []*[]schema.Quote{&s.Requests, &s.Subgoals, &s.Blockers, &s.Decisions} {
		*list = slices.DeleteFunc(*list, func(q schema.Quote) bool { return q.Text == "" })
	}
	s.Plan = slices.DeleteFunc(s.Plan, func(step Step) bool { return step.Text == "" })
	s.Refused = slices.DeleteFunc(s.Refused, func(r Refusal) bool { return r.Text == "" })
}

// layOver fills s in from its predecessor's slice.
func (s *Slice) layOver(base *Slice) {
	if base.Goal.Text != "" {
		s.keepGoalOf(base)
	}
	s.Progressed = max(s.Progressed, base.Progressed)
	for i, step := range base.Plan {
		// An heir has a plan of its own, and ticks off nothing in this one.
		base.Plan[i].Overtaken = step.At < s.Progressed
	}
	s.NextAction, s.Answer = cmp.Or(s.NextAction, base.NextAction), cmp.Or(s.Answer, base.Answer)
	s.Subgoals = putAll(base.Subgoals, s.Subgoals, maxItems, sameText)
	s.Blockers = putAll(base.Blockers, s.Blockers, maxItems, sameText)
	s.Decisions = putAll(base.Decisions, s.Decisions, maxItems, sameText)
	s.Refused = putAll(base.Refused, s.Refused, maxRefusals, sameRefusal)
	s.Plan, s.Spoken = append(base.Plan, s.Plan...), slices.Concat(s.Spoken, base.Spoken)
	for _, file := range s.Files {
		base.changed(file)
	}
	for _, check := range s.Checks {
		base.Checks = putCheck(base.Checks, check)
	}
	s.Files, s.Checks, s.Withheld = base.Files, base.Checks, s.Withheld+base.Withheld
}

// keepGoalOf makes the heir's own prompts later instructions under the inherited goal.
func (s *Slice) keepGoalOf(base *Slice) {
	requests := slices.Concat(base.Requests, []schema.Quote{s.Goal}, s.Requests)
	requests = slices.DeleteFunc(requests, func(q schema.Quote) bool { return q.Text == "" || sameText(q, base.Goal) })
	s.Goal, s.GoalSet = base.Goal, base.GoalSet
	s.Requests = putAll(nil, requests, maxRequests, sameText)
	s.Abridged = s.Abridged || base.Abridged || len(requests) > maxRequests
	s.Spans = append(base.Spans, s.Spans...)
}

func putAll[T any](list, items []T, limit int, same func(a, b T) bool) []T {
	for _, item := range items {
		list = put(list, item, limit, same)
	}
	return list
}
