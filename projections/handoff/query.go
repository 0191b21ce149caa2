package handoff

import (
	"cmp"
	"slices"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
)

// Lifetime is how long after its last change a slice can be inherited.
const Lifetime = 7 * 24 * time.Hour

// maxLineage bounds how many predecessors show through a slice.
const maxLineage = 4

// Get returns a session's slice, laid over what it inherited, as its own origin sees it.
func Get(r projections.Reader, origin, session string) (Slice, bool) {
	return GetFor(r, origin, origin, session)
}

// GetFor is Get on the origin viewer, which sees through to the predecessors that it trusts.
func GetFor(r projections.Reader, viewer, origin, session string) (Slice, bool) {
	rec, ok := records.Get(r, projections.Key(origin, session))
	if !ok {
		return Slice{}, false
	}
	return rec.resolve(r, viewer, maxLineage), true
}

// MayInherit reports whether the event's session has neither inherited nor done anything yet.
func MayInherit(r projections.Reader, e *schema.Event) bool {
	rec, _ := records.Get(r, projections.Key(e.Origin, e.Session))
	return rec.From == (Link{}) && rec.Updated == 0
}

// Compacted reports whether the event's session has lost context, and not been told its slice since.
func Compacted(r projections.Reader, e *schema.Event) bool {
	rec, _ := records.Get(r, projections.Key(e.Origin, e.Session))
	return rec.Compacted
}

// LastStart says, for an event that begins a session, when one last began in its project on this machine.
func LastStart(r projections.Reader, e *schema.Event) (schema.Time, bool) {
	at, ok := starts.Get(r, projections.Key(e.Origin, e.Project))
	return at, ok && begins(e)
}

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

func (rec *record) resolve(r projections.Reader, viewer string, depth int) Slice {
	own := rec.clone()
	own.dropUnsealed()
	judged := own.addGates(r)
	if depth == 0 || rec.From == (Link{}) {
		return own
	}
	parent, ok := at(r, rec.From)
	if !ok || !trust.Handoff(r, viewer, parent.Origin, parent.ID) {
		return own
	}
	base := parent.resolve(r, viewer, depth-1)
	for _, field := range rec.Cleared {
		base.clear(field)
	}
	if !judged {
		own.Gaps, own.Unmet = base.Gaps, base.Unmet
	}
	own.Lineage = append([]Link{rec.From}, base.Lineage...)
	own.layOver(&base)
	return own
}

func (s *Slice) dropUnsealed() {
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
	if s.Goal.Text == "" {
		s.Goal, s.GoalSet, s.Earlier, s.Requests = base.Goal, base.GoalSet, base.Earlier, base.Requests
	} else if base.Goal.Text != s.Goal.Text {
		s.Earlier = base.Goal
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

func putAll[T any](list, items []T, limit int, same func(a, b T) bool) []T {
	for _, item := range items {
		list = put(list, item, limit, same)
	}
	return list
}

// Place is where a session works.
type Place struct{ Origin, Project, Worktree, Branch string }

// PlaceOf is where an event happened.
func PlaceOf(e *schema.Event) Place {
	place := Place{Origin: e.Origin, Project: e.Project, Worktree: e.Worktree}
	if e.Facts.Git != nil {
		place.Branch = e.Facts.Git.Branch
	}
	return place
}

// Inheritable returns the slice that a session starting now in a place takes
// over: the latest in its worktree whose session is no longer at work, else
// the latest on its branch, on any machine that the origin trusts.
func Inheritable(r projections.Reader, place Place, heir string, now schema.Time) (Slice, bool) {
	if place.Worktree == "" {
		return Slice{}, false
	}
	free := func(rec *record) bool {
		return rec.ID != heir && rec.free(r, now) && trust.Handoff(r, place.Origin, rec.Origin, rec.ID)
	}
	local, hasLocal := first(r, place.Origin, worktreeKey(place.Origin, place.Worktree), now, free)
	var onBranch record
	for _, origin := range projects.Origins(r) {
		for _, project := range projects.IDs(r, place.Project) {
			if rec, ok := first(r, origin.ID, branchKey(origin.ID, project, place.Branch), now, free); ok && rec.Updated > onBranch.Updated {
				onBranch = rec
			}
		}
	}
	if onBranch.ID != "" && (onBranch.ID != local.ID || onBranch.Origin != local.Origin) {
		// Work that left this worktree for another machine comes back with what was done there.
		slice := onBranch.resolve(r, place.Origin, maxLineage)
		if !hasLocal || slices.ContainsFunc(slice.Lineage, func(l Link) bool { return l.Session == local.ID }) {
			return slice, true
		}
	}
	return local.resolve(r, place.Origin, maxLineage), hasLocal
}

func first(r projections.Reader, origin, place string, now schema.Time, wanted func(*record) bool) (record, bool) {
	entries, _ := places.Get(r, place)
	for _, entry := range entries {
		if now.Sub(entry.At) >= Lifetime {
			break
		}
		if rec, _ := records.Get(r, projections.Key(origin, entry.Session)); !rec.Empty() && wanted(&rec) {
			return rec, true
		}
	}
	return record{}, false
}

// free reports whether nobody is at work on the slice.
func (rec *record) free(r projections.Reader, now schema.Time) bool {
	if session, live := presence.Get(r, rec.Origin, rec.ID, now); live {
		return rec.Status == Failed && session.State.BetweenTurns()
	}
	// A session that only its transcript reports has no heartbeat, yet may be running.
	return rec.Hooked || rec.Ended || rec.Status == Failed || rec.Provider == "" || now.Sub(rec.Updated) >= presence.Silence
}

// Latest returns the most recently changed slice of a worktree, whether or not its session is live.
func Latest(r projections.Reader, origin, worktree string, now schema.Time) (Slice, bool) {
	rec, ok := first(r, origin, worktreeKey(origin, worktree), now, func(*record) bool { return true })
	return rec.resolve(r, origin, maxLineage), ok
}

// OfProject lists the slices under a project's ids, on every machine, that
// changed at or after since, the latest first. A limit of 0 is none.
func OfProject(r projections.Reader, viewer string, ids []string, since schema.Time, limit int) []Slice {
	var found []record
	for _, rec := range records.Scan(r, "") {
		if rec.Updated >= since && !rec.Empty() && slices.Contains(ids, rec.Project) {
			found = append(found, rec)
		}
	}
	slices.SortStableFunc(found, func(a, b record) int { return cmp.Compare(b.Updated, a.Updated) })
	all := []Slice{}
	for i := range found[:min(len(found), cmp.Or(max(limit, 0), len(found)))] {
		all = append(all, found[i].resolve(r, viewer, maxLineage))
	}
	return all
}
