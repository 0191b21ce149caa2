package handoff

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Reason is one way in which work is unfinished.
type Reason string

// The reasons, the weightiest first.
const (
	// CutOff is a session that ran out of quota, met an API error, or died in the middle of a turn.
	CutOff             Reason = "cut-off"
	UncommittedChanges Reason = "uncommitted-changes"
	FailingCheck       Reason = "failing-check"
	OpenPlan           Reason = "open-plan"
	// LeftNote is something written with `harness handoff set`, which no later work has overtaken.
	LeftNote Reason = "note"
)

// Assess works out why the slice's work is unfinished, as seen from a place, and leaves that in Unfinished.
func (s *Slice) Assess(r projections.Reader, place *Place) {
	for i, file := range s.Files {
		s.Files[i].Uncommitted = place.uncommitted(r, file)
	}
	uncommitted := slices.ContainsFunc(s.Files, func(file File) bool { return file.Uncommitted })
	// The person may have mended anything in a commit of their own, or have thrown the changes away.
	changedSince := place.hasCommittedSince(s) || (s.LeftChanges && !uncommitted)
	for i := range s.Checks {
		s.Checks[i].Outdated = s.Checks[i].Outdated || changedSince
	}
	// In a repository, a check that is outdated leaves uncommitted changes, or else was overtaken by a commit.
	stillFails := func(c Check) bool { return c.Result == Fail && (!c.Outdated || place.Git == nil) }
	isOpen := func(step Step) bool { return !step.Done && !step.Overtaken }

	s.Unfinished = nil
	add := func(reason Reason, holds bool) {
		if holds {
			s.Unfinished = append(s.Unfinished, reason)
		}
	}
	add(CutOff, s.wasCutOff(r, place.Now))
	add(UncommittedChanges, uncommitted)
	add(FailingCheck, slices.ContainsFunc(s.Checks, stillFails) || (len(s.Gaps)+len(s.Unmet) > 0 && !changedSince))
	add(OpenPlan, slices.ContainsFunc(s.Plan, isOpen))
	add(LeftNote, s.hasOpenNote())
}

func (p *Place) hasCommittedSince(s *Slice) bool {
	return s.Worktree == p.Worktree && p.Git != nil && s.Head != "" && s.Head != p.Git.Head
}

// openSince is when the oldest thing that Assess found unfinished was done or noted.
func (s *Slice) openSince() schema.Time {
	since := s.Updated
	for _, file := range s.Files {
		if file.Uncommitted {
			since = min(since, file.At)
		}
	}
	for _, open := range slices.Concat(s.OpenSteps(), s.ChecksThat(Fail)) {
		since = min(since, open.At)
	}
	return since
}

// Has reports whether Assess found the reason.
func (s *Slice) Has(reason Reason) bool { return slices.Contains(s.Unfinished, reason) }

func (s *Slice) wasCutOff(r projections.Reader, now schema.Time) bool {
	switch {
	case s.Status == Failed:
		return true
	case s.Status != Unfinished:
		return false
	case s.Ended:
		// Some clients report no interruption, so one that the person closed may show a turn in progress.
		return !schema.EndedOnPurpose(s.EndCause)
	}
	return !s.isLive(r, now)
}

func (s *Slice) hasOpenNote() bool {
	isOpen := func(note schema.Quote) bool { return note.Text != "" && note.At >= s.Progressed }
	if slices.ContainsFunc(slices.Concat([]schema.Quote{s.NextAction}, s.Blockers, s.Subgoals), isOpen) {
		return true
	}
	// A goal or a decision leaves nothing to do, unless it was written for whoever comes next.
	isLastWord := func(note schema.Quote) bool { return note.At >= s.Updated }
	return (s.GoalSet && isLastWord(s.Goal)) || slices.ContainsFunc(s.Decisions, isLastWord)
}
