package handoff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/schema"
)

// Line is one labelled fact of a slice.
type Line struct {
	Label   string       `json:"label"`
	Text    string       `json:"text"`
	Sources []schema.Ref `json:"-"`

	role role
}

// role says how a line is treated when room is short.
type role int

const (
	roleFact role = iota
	roleGoal
	roleInstruction
	// roleAside is good to know, and the first to be shortened.
	roleAside
)

// lines collects a slice's facts.
type lines []Line

func (l *lines) add(role role, label string, quotes ...schema.Quote) {
	line := Line{Label: label, role: role}
	var texts []string
	for _, q := range quotes {
		if q.Text == "" {
			continue
		}
		texts = append(texts, q.Text)
		if q.From.Seq != 0 {
			line.Sources = append(line.Sources, q.From)
		}
	}
	if line.Text = strings.Join(texts, "; "); line.Text != "" {
		*l = append(*l, line)
	}
}

// Lines gives the slice's facts, those that a successor needs most first.
func (s *Slice) Lines() []Line {
	const failuresShown = 3
	var l lines
	l.add(roleGoal, "Goal", s.Goal)
	for _, request := range s.Requests {
		l.add(roleInstruction, "Asked since", request)
	}
	l.add(roleFact, "Next action", s.NextAction)
	failing := s.ChecksThat(Fail)
	for _, check := range failing[:min(len(failing), failuresShown)] {
		l.add(roleFact, "Failing check", check)
	}
	if n := len(s.Files); n > 0 {
		l.add(roleFact, "Changed files", schema.Quote{Text: s.fileList(), From: s.Files[n-1].From})
	}
	l.add(roleFact, "Blockers", slices.Concat(s.Blockers, s.Unmet)...)
	l.add(roleFact, "Open findings of a gate", s.Gaps...)
	l.add(roleFact, "Still to do", s.OpenSteps()...)
	l.add(roleFact, "Subgoals", s.Subgoals...)
	l.add(roleFact, "Decisions", s.Decisions...)
	l.add(roleAside, "Open in an earlier session's plan, and perhaps done since", s.steps(true)...)
	l.add(roleAside, "Run, with no known result", s.ChecksThat(Unknown)...)
	l.add(roleAside, "Passing", s.ChecksThat(Pass)...)
	l.add(roleAside, "Last answer", s.Answer)
	return l
}

// OpenSteps lists what remains of the plan.
func (s *Slice) OpenSteps() []schema.Quote { return s.steps(false) }

func (s *Slice) steps(overtaken bool) (open []schema.Quote) {
	for _, step := range s.Plan {
		if !step.Done && step.Overtaken == overtaken {
			open = append(open, step.Quote)
		}
	}
	return open
}

// fileList names the latest files first.
func (s *Slice) fileList() string {
	const listChars = 360
	var paths []string
	length := 0
	for _, file := range slices.Backward(s.Files) {
		path := schema.OneLine(file.Path, commandChars)
		length += utf8.RuneCountInString(path) + len(", ")
		if length > listChars {
			return fmt.Sprintf("%s and %d more", strings.Join(paths, ", "), len(s.Files)-len(paths))
		}
		paths = append(paths, path)
	}
	return strings.Join(paths, ", ")
}

// Outcome says in a few words how the session's last turn stands; empty if it has had none.
func (s *Slice) Outcome() string {
	switch {
	case s.Status == Failed && s.Cause == schema.CauseQuota:
		return "ran out of quota"
	case s.Status == Failed:
		return "stopped on an API error"
	case s.Status == Interrupted:
		return "was interrupted"
	case s.Status == Unfinished:
		return "had not finished its turn"
	case s.Status == Completed:
		return "finished its turn"
	}
	return ""
}

// Leftovers says in words what Assess found: "uncommitted changes and a failing check". Outcome tells of a cut-off.
func (s *Slice) Leftovers() string {
	words := map[Reason]string{
		UncommittedChanges: "uncommitted changes", FailingCheck: "a failing check", OpenPlan: "open plan items", LeftNote: "a note",
	}
	var left []string
	for _, reason := range s.Unfinished {
		if words[reason] != "" {
			left = append(left, words[reason])
		}
	}
	if len(left) < 2 {
		return strings.Join(left, "")
	}
	return strings.Join(left[:len(left)-1], ", ") + " and " + left[len(left)-1]
}
