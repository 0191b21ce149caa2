// Package handoff is the view of where each session's work stands.
//
// A session's slice fills itself from events, with no help from the agent. The
// fold keeps only what the session itself did, and whose work it was told of.
// Reading lays that over the predecessor's slice, if the session went on with it.
//
// Tell decides what a session hears: unfinished work when it starts (Offered),
// and any work that its prompt asks for (Requested).
package handoff

import (
	"slices"

	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
)

// Slice is where one session's work stands.
type Slice struct {
	// Name is the provider's id of the session, and ID the opaque one.
	Name     string          `json:"session"`
	ID       string          `json:"id"`
	Origin   string          `json:"origin"`
	Provider schema.Provider `json:"provider"`
	Project  string          `json:"project"`
	Worktree string          `json:"worktree"`
	Branch   string          `json:"git_branch,omitempty"`
	Head     string          `json:"git_sha,omitempty"`
	Updated  schema.Time     `json:"updated_at"`
	// Seq is the last event that changed the slice.
	Seq    uint64 `json:"seq"`
	Status Status `json:"last_stop_status,omitempty"`
	// Cause says why a turn failed, such as schema.CauseQuota.
	Cause string `json:"cause,omitempty"`
	Ended bool   `json:"ended"`
	// EndCause is the client's word for why the session ended.
	EndCause string `json:"-"`
	// LeftChanges says that git saw some of its changes uncommitted when its last turn ended.
	LeftChanges bool `json:"-"`
	// Progressed is when the latest turn began that changed files and was completed. It overtakes what was noted before.
	Progressed schema.Time `json:"-"`
	// From is the slice that this one inherited.
	From Link `json:"inherited_from,omitzero"`

	// Goal is the first prompt that says something, unless one was set. Requests are the instructions that followed.
	Goal     schema.Quote   `json:"goal,omitzero"`
	GoalSet  bool           `json:"goal_set,omitempty"`
	Requests []schema.Quote `json:"requests,omitempty"`
	// Abridged says that those hold only the start of a long prompt, or only the latest ones, until Expand is called.
	Abridged bool `json:"abridged,omitempty"`

	Subgoals   []schema.Quote `json:"subgoals,omitempty"`
	NextAction schema.Quote   `json:"next_action,omitzero"`
	Blockers   []schema.Quote `json:"blockers,omitempty"`
	Decisions  []schema.Quote `json:"decisions,omitempty"`
	Plan       []Step         `json:"plan,omitempty"`
	// Files and Checks come oldest first.
	Files  []File       `json:"changed_files,omitempty"`
	Checks []Check      `json:"checks,omitempty"`
	Answer schema.Quote `json:"last_answer,omitzero"`
	// Refused are the latest actions that a rule denied.
	Refused []Refusal `json:"refused,omitempty"`
	// Withheld counts texts that were erased, were not shared, or no longer match their event.
	Withheld int `json:"withheld,omitempty"`
	// Spoken is the latest prompt or note of this session, and on reading of each
	// predecessor too. If any of their text is erased, so is that event's.
	Spoken []schema.Ref `json:"-"`

	// The rest is worked out on reading.

	// Unfinished is why the work is not over, once Assess has been called.
	Unfinished []Reason `json:"unfinished,omitempty" msgpack:"-"`
	// Gaps are the findings of gates that have not been seen mended, and Unmet the rails that are not satisfied.
	Gaps  []schema.Quote `json:"previous_gaps,omitempty" msgpack:"-"`
	Unmet []schema.Quote `json:"gate_blockers,omitempty" msgpack:"-"`
	// Gates, TurnBase and Declared are the session's own, never inherited.
	Gates    []turns.Gate   `json:"gates,omitempty" msgpack:"-"`
	TurnBase string         `json:"turn_base_sha,omitempty" msgpack:"-"`
	Declared turns.Declared `json:"declared,omitzero" msgpack:"-"`
	// Lineage names the predecessors, the nearest first.
	Lineage []Link `json:"lineage,omitempty" msgpack:"-"`
	// Spans say where the whole goal and instructions are, the oldest first.
	Spans []Span `json:"-" msgpack:"-"`
}

// Status is how a session's last turn stands.
type Status string

// The statuses of a turn.
const (
	Unfinished  Status = "unfinished"
	Completed   Status = "completed"
	Interrupted Status = "interrupted"
	// Failed is a turn ended by an API error.
	Failed Status = "failed"
)

// Link names a slice as it was after one event.
type Link struct {
	Origin  string `json:"origin"`
	Session string `json:"id"`
	Seq     uint64 `json:"seq"`
}

func (l Link) isOf(s *Slice) bool { return l.Origin == s.Origin && l.Session == s.ID }

// Step is one item of an agent's plan.
type Step struct {
	ID string `json:"-"`
	schema.Quote
	Done bool `json:"done"`
	// Overtaken marks a predecessor's step, after which an heir has completed work of its own.
	Overtaken bool `json:"overtaken,omitempty" msgpack:"-"`
}

// File is a file that a session changed.
type File struct {
	Path string      `json:"path"`
	From schema.Ref  `json:"from"`
	At   schema.Time `json:"at"`
	// Uncommitted is set by Assess.
	Uncommitted bool `json:"uncommitted,omitempty" msgpack:"-"`
	// Worktree and Head are where the change was made, and on which commit.
	Worktree string `json:"-"`
	Head     string `json:"-"`
}

// The fields that schema.HandoffChange.Clear may name.
const (
	FieldGoal       = "goal"
	FieldSubgoals   = "subgoals"
	FieldNextAction = "next-action"
	FieldBlockers   = "blockers"
	FieldDecisions  = "decisions"
	FieldPlan       = "plan"
	FieldFiles      = "files"
	FieldChecks     = "checks"
)

// Fields lists what can be cleared.
func Fields() []string {
	return []string{FieldGoal, FieldSubgoals, FieldNextAction, FieldBlockers, FieldDecisions, FieldPlan, FieldFiles, FieldChecks}
}

func (s *Slice) clear(field string) {
	switch field {
	case FieldGoal:
		s.Goal, s.GoalSet = schema.Quote{}, false
		s.Requests, s.Abridged, s.Spans = nil, false, nil
	case FieldSubgoals:
		s.Subgoals = nil
	case FieldNextAction:
		s.NextAction = schema.Quote{}
	case FieldBlockers:
		s.Blockers, s.Unmet = nil, nil
	case FieldDecisions:
		s.Decisions = nil
	case FieldPlan:
		s.Plan = nil
	case FieldFiles:
		s.Files = nil
	case FieldChecks:
		s.Checks, s.Gaps = nil, nil
	}
}

// Link names the slice as it is now.
func (s *Slice) Link() Link { return Link{s.Origin, s.ID, s.Seq} }

// Empty reports whether the slice has nothing to tell.
func (s *Slice) Empty() bool {
	lists := len(s.Requests) + len(s.Subgoals) + len(s.Blockers) + len(s.Decisions) + len(s.Plan) + len(s.Files) + len(s.Checks)
	return lists == 0 && s.Goal.Text == "" && s.NextAction.Text == ""
}

// quotes points at every text in the slice.
func (s *Slice) quotes() []*schema.Quote {
	all := []*schema.Quote{&s.Goal, &s.NextAction, &s.Answer}
	for _, list := range [][]schema.Quote{s.Requests, s.Subgoals, s.Blockers, s.Decisions} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	for i := range s.Plan {
		all = append(all, &s.Plan[i].Quote)
	}
	for i := range s.Checks {
		all = append(all, &s.Checks[i].Command, &s.Checks[i].Detail)
	}
	for i := range s.Refused {
		all = append(all, &s.Refused[i].Quote)
	}
	return all
}

// clone copies the slice's lists, so that changing it leaves the view alone.
func (s Slice) clone() Slice {
	s.Requests, s.Subgoals = slices.Clone(s.Requests), slices.Clone(s.Subgoals)
	s.Blockers, s.Decisions = slices.Clone(s.Blockers), slices.Clone(s.Decisions)
	s.Plan, s.Files, s.Checks, s.Refused = slices.Clone(s.Plan), slices.Clone(s.Files), slices.Clone(s.Checks), slices.Clone(s.Refused)
	return s
}

// How much a slice keeps.
const (
	goalChars    = 600
	answerChars  = 500
	itemChars    = 300
	commandChars = 160
	detailChars  = 280

	maxRequests = 2
	maxItems    = 12
	maxSteps    = 30
	maxFiles    = 60
	maxChecks   = 8
	maxRefusals = 5
	maxGaps     = 5
)

// put adds item at the end of list, in place of any that is the same, and keeps the last limit.
func put[T any](list []T, item T, limit int, same func(a, b T) bool) []T {
	list = append(slices.DeleteFunc(list, func(known T) bool { return same(known, item) }), item)
	return list[max(0, len(list)-limit):]
}

func sameText(a, b schema.Quote) bool { return a.Text == b.Text }
func sameFile(a, b File) bool         { return a.Path == b.Path }
