// Package turns is the view of how each session's turns end: where a turn began, how often its stop
// was refused, what its gates found, what it declared, and what it has proved to operator rules.
package turns

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// The names of the notes that rules leave at a stop. Each note's rule is the rail.
const (
	// BlockedNote says that the rail refused the stop. Its value is the failure's category.
	BlockedNote = "blocked"
	// ReleasedNote says that the rail would have refused, but the turn had reached its cap.
	ReleasedNote = "released"
	// UnverifiedNote says that the rail could give no verdict, so the stop was not a clean one.
	UnverifiedNote = "unverified"
	// NudgedNote says that a rail which speaks once a turn has done so.
	NudgedNote = "nudged"
	// ObservedNote counts what a rail that is switched off would have found.
	ObservedNote = "observed"
	// AdvisedNote says that the rail only warns. No client takes advice at a stop, so it is told at the next prompt.
	AdvisedNote = "advised"
	// CleanNote says that every rail that is on was satisfied.
	CleanNote = "clean"
)

// Status is how a session's last turn ended.
type Status string

// The ways in which a turn ends.
const (
	// Stopped is a stop that no rail judged.
	Stopped     Status = "stopped"
	Clean       Status = "clean"
	Blocked     Status = "blocked"
	Released    Status = "released"
	Unverified  Status = "unverified"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
)

// Session is the state of one session on one machine.
type Session struct {
	Bases []Base `json:"bases,omitempty"`
	// Loops counts the refused stops of this turn, and Nudged the rails that have had their one say in it.
	Loops  int      `json:"loops"`
	Nudged []string `json:"-"`
	// Acted says that the turn has called a tool.
	Acted bool `json:"-"`
	// Unjudged says that the session may have changed files since the rails last let it stop.
	Unjudged bool `json:"-"`
	// LastCommand is the event of the last call that could change more than the worktree's files, as an install does.
	LastCommand uint64 `json:"-"`
	Status      Status `json:"status,omitempty"`
	// Advised are the rails that warned at the last stop, until the operator next speaks.
	Advised []string `json:"-"`
	// Changed lists the first files that differed from the base when they were last looked at.
	Changed []string `json:"changed,omitempty"`
	// Content is the last Inspection.Content.
	Content string `json:"-"`

	Gates []Gate `json:"gates,omitempty"`
	// Blockers and Gaps are the open work. A clean stop clears them.
	Blockers []Blocker `json:"blockers,omitempty"`
	Gaps     []Gap     `json:"gaps,omitempty"`
	Declared Declared  `json:"declared,omitzero"`

	// Spawned are the declared types of the subagents that have not finished.
	Spawned []string `json:"-"`
	// ReportsSubagents says that the client tells when subagents start and stop.
	ReportsSubagents bool `json:"-"`
}

// Base is where a session stands in one worktree. A commit is empty if the repository had none.
type Base struct {
	Worktree string `json:"worktree"`
	// Turn is HEAD when the turn began, unless Stale: then the turn has not yet been in this worktree.
	Turn  string `json:"turn"`
	Stale bool   `json:"-"`
	// First is HEAD when the session came here, and Heads the latest commits that it has been at.
	First string   `json:"-"`
	Heads []string `json:"-"`
	// TurnAt and FirstAt are when Turn and First were seen.
	TurnAt  schema.Time `json:"-"`
	FirstAt schema.Time `json:"-"`
}

// Gate is the last verdict of one gate in a session. A gate that is skipped leaves it standing.
type Gate struct {
	Name        string             `json:"name"`
	Outcome     schema.GateOutcome `json:"outcome"`
	Reason      string             `json:"reason,omitempty"`
	Fingerprint string             `json:"fingerprint,omitempty"`
	// Hits counts the failures in a row with this fingerprint, and Failures those with any.
	Hits     int         `json:"hits,omitempty"`
	Failures int         `json:"failures,omitempty"`
	At       schema.Time `json:"at"`
	Source   schema.Ref  `json:"source"`
}

// Stagnant reports whether the gate keeps failing in the same way.
func (g Gate) Stagnant() bool { return g.Outcome == schema.GateFail && g.Hits >= 2 }

// Blocker is a rail that is not satisfied. Its text quotes nobody.
type Blocker struct {
	Rule     string `json:"rule"`
	Category string `json:"category,omitempty"`
	Text     string `json:"text"`
	// Source is the stop that recorded it, and At its time.
	Source schema.Ref  `json:"source"`
	At     schema.Time `json:"-"`
}

// Gap is a finding that has not been seen mended.
type Gap struct {
	schema.Finding
	// Earlier marks one from a previous attempt, which the last did not report.
	Earlier bool       `json:"earlier,omitempty"`
	Source  schema.Ref `json:"source"`
}

// Declared is what a session's declarations add up to.
type Declared struct {
	Plan       []string    `json:"plan,omitempty"`
	PlanAt     schema.Time `json:"plan_at,omitempty"`
	Deviations []string    `json:"deviations,omitempty"`
	ShipAt     schema.Time `json:"ship_at,omitempty"`
	// Latest is the time up to which declarations are known, so that a transcript cannot repeat them.
	Latest schema.Time `json:"-"`
}

// With adds an event's declaration.
func (d Declared) With(e *schema.Event) Declared {
	said := e.Facts.Declared
	repeated := e.Source != schema.SourceHook && e.Time <= d.Latest
	if said == nil || repeated {
		return d
	}
	d.Latest = max(d.Latest, e.Time)
	if len(said.Plan) > 0 {
		if !slices.Equal(said.Plan, d.Plan) {
			d.Deviations = nil
		}
		d.Plan, d.PlanAt = said.Plan, e.Time
	}
	for _, path := range said.Deviations {
		if !slices.Contains(d.Deviations, path) {
			d.Deviations = append(slices.Clip(d.Deviations), path)
		}
	}
	switch {
	case said.Withdrawn:
		d.ShipAt = 0
	case said.Ship:
		d.ShipAt = e.Time
	}
	return d
}

// Get returns a session's state; the zero Session if there is none.
func Get(r projections.Reader, origin, session string) Session {
	s, _ := sessions.Get(r, projections.Key(origin, session))
	return s
}

// OpenWork reports whether the session has blockers or gaps.
func (s *Session) OpenWork() bool { return len(s.Blockers)+len(s.Gaps) > 0 }

// LetGo reports whether the present turn has been released at its cap.
func (s *Session) LetGo() bool { return s.Status == Released && s.Loops > 0 }

// Gate returns the last verdict of a gate; the zero Gate if it has none.
func (s *Session) Gate(name string) Gate {
	if i := slices.IndexFunc(s.Gates, func(g Gate) bool { return g.Name == name }); i >= 0 {
		return s.Gates[i]
	}
	return Gate{}
}

// Base returns where the session stands in a worktree.
func (s *Session) Base(worktree string) (Base, bool) {
	if i := slices.IndexFunc(s.Bases, func(b Base) bool { return b.Worktree == worktree }); i >= 0 {
		return s.Bases[i], true
	}
	return Base{}, false
}
