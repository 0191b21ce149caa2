// Package handoff is the view of where each session's work stands.
//
// A session's slice fills itself from events, with no help from the agent. The
// fold keeps only what the session itself did, and whom it inherited from;
// reading lays that over the predecessor's slice as it was at the time.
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
	// From is the slice that this one inherited.
	From Link `json:"inherited_from,omitzero"`

	// Goal is the first prompt that says something, unless one was set. Requests are the latest that followed.
	Goal       schema.Quote   `json:"goal,omitzero"`
	GoalSet    bool           `json:"goal_set,omitempty"`
	Requests   []schema.Quote `json:"requests,omitempty"`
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
	// Withheld counts texts that were erased, were not shared, or fail their seal.
	Withheld int `json:"withheld,omitempty"`
	// Spoken is the latest prompt or note of this session, and on reading of each
	// predecessor too. If any of their text is erased, so is that event's.
	Spoken []schema.Ref `json:"-"`

	// The rest is worked out on reading.

	// Earlier is the goal that was inherited, when the session went on to state another.
	Earlier schema.Quote `json:"earlier_goal,omitzero" msgpack:"-"`
	// Gaps are the findings of gates that have not been seen mended, and Unmet the rails that are not satisfied.
	Gaps  []schema.Quote `json:"previous_gaps,omitempty" msgpack:"-"`
	Unmet []schema.Quote `json:"gate_blockers,omitempty" msgpack:"-"`
	// Gates, TurnBase and Declared are the session's own, never inherited.
	Gates    []turns.Gate   `json:"gates,omitempty" msgpack:"-"`
	TurnBase string         `json:"turn_base_sha,omitempty" msgpack:"-"`
	Declared turns.Declared `json:"declared,omitzero" msgpack:"-"`
	// Lineage names the predecessors, the nearest first.
	Lineage []Link `json:"lineage,omitempty" msgpack:"-"`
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

// Step is one item of an agent's plan.
type Step struct {
	ID string `json:"-"`
	schema.Quote
	Done bool `json:"done"`
}

// File is a file that a session changed.
type File struct {
	Path string      `json:"path"`
	From schema.Ref  `json:"from"`
	At   schema.Time `json:"at"`
}

// Refusal is an action that a rule denied.
type Refusal struct {
	Rule string `json:"rule"`
	// Program is the command's program, or the tool's name.
	Program string `json:"program"`
	schema.Quote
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
		s.Goal, s.GoalSet, s.Earlier, s.Requests = schema.Quote{}, false, schema.Quote{}, nil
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
	all := []*schema.Quote{&s.Goal, &s.Earlier, &s.NextAction, &s.Answer}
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
func sameRefusal(a, b Refusal) bool   { return a.Text == b.Text }
