package handoff

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
)

// addGates adds what was found when the session's turns ended, and reports
// whether any rail has judged one: only then does inherited open work lapse.
func (s *Slice) addGates(r projections.Reader) (judged bool) {
	state := turns.Get(r, s.Origin, s.ID)
	base, _ := state.Base(s.Worktree)
	s.Gates, s.TurnBase, s.Declared = state.Gates, base.Turn, state.Declared
	for _, blocker := range state.Blockers {
		s.Unmet = append(s.Unmet, schema.NewQuote(blocker.Text, itemChars, blocker.Source, s.Updated))
	}
	for _, gap := range state.Gaps {
		if !gap.Earlier && gap.Summary != "" && len(s.Gaps) < maxGaps {
			s.Gaps = append(s.Gaps, schema.NewQuote(gap.Check+": "+gap.Summary, commandChars, gap.Source, s.Updated))
		}
	}
	return state.OpenWork() || state.Status == turns.Clean && len(state.Gates) > 0
}
