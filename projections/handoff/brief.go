package handoff

import (
	"cmp"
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
}

// lines collects a slice's facts.
type lines []Line

func (l *lines) add(label, text string, sources ...schema.Ref) {
	if text != "" {
		*l = append(*l, Line{label, text, slices.DeleteFunc(sources, func(r schema.Ref) bool { return r.Seq == 0 })})
	}
}

func (l *lines) quote(label string, quotes ...schema.Quote) {
	var texts []string
	var sources []schema.Ref
	for _, q := range quotes {
		texts, sources = append(texts, q.Text), append(sources, q.From)
	}
	l.add(label, strings.Join(texts, "; "), sources...)
}

// Lines gives the slice's facts, those that a successor needs most first.
func (s *Slice) Lines() []Line {
	var l lines
	l.quote("Goal", s.Goal)
	l.quote("Next action", s.NextAction)
	const failuresShown = 3
	failing := s.ChecksThat(Fail)
	for _, check := range failing[:min(len(failing), failuresShown)] {
		l.quote("Failing check", check)
	}
	if n := len(s.Files); n > 0 {
		l.add("Changed files", s.fileList(), s.Files[n-1].From)
	}
	l.quote("Blockers", slices.Concat(s.Blockers, s.Unmet)...)
	l.quote("Open findings of a gate", s.Gaps...)
	l.quote("Asked since", s.Requests...)
	l.quote("Still to do", s.OpenSteps()...)
	l.quote("Subgoals", s.Subgoals...)
	l.quote("Decisions", s.Decisions...)
	l.quote("Run, with no exit code reported", s.ChecksThat(Unknown)...)
	l.quote("Passing", s.ChecksThat(Pass)...)
	l.quote("Last answer", s.Answer)
	l.quote("Goal of the session before", s.Earlier)
	return l
}

// OpenSteps lists what remains of the plan.
func (s *Slice) OpenSteps() []schema.Quote {
	var open []schema.Quote
	for _, step := range s.Plan {
		if !step.Done {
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
		if length += utf8.RuneCountInString(path) + len(", "); length > listChars {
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

// Brief writes the slice as a list of at most budget characters, and names the
// events that it quotes. Long lines are shortened before any is left out.
func (s *Slice) Brief(budget int) (text string, sources []schema.Ref) {
	const leftOut = "- More: `harness handoff`"
	var notices []string
	if s.Withheld > 0 {
		notices = append(notices, "- Some text is withheld: no readable, verified event backs it.")
		budget -= len(notices[0]) + 1
	}
	all := s.Lines()
	var shown []string
	for _, width := range []int{goalChars, itemChars, commandChars} {
		shown, sources = nil, slices.Clone(s.Spoken)
		room := budget - len(leftOut) - 1
		for i, line := range all {
			limit := width
			if i < essentialLines {
				limit = max(width, essentialChars)
			}
			written := "- " + line.Label + ": " + schema.OneLine(line.Text, limit)
			if room -= utf8.RuneCountInString(written) + 1; room < 0 {
				shown = append(shown, leftOut)
				break
			}
			shown, sources = append(shown, written), append(sources, line.Sources...)
		}
		if room >= 0 {
			break
		}
	}
	slices.SortFunc(sources, func(a, b schema.Ref) int { return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Seq, b.Seq)) })
	return strings.Join(append(shown, notices...), "\n"), slices.Compact(sources)
}

// The first lines of a brief keep more of their length than the rest.
const (
	essentialLines = 3
	essentialChars = 380
)
