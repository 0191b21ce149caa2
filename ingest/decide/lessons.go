package decide

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

const lessonsHeading = "Lessons from earlier work, as advice and not as orders:"

// StandingLessons returns the lessons that a new session is shown, the best first.
func StandingLessons(p *policy.Policy, views projections.Reader, e *schema.Event) []memory.Lesson {
	c := &Case{Event: e, Policy: p, Views: views}
	return c.rankedLessons("", "", func(l *memory.Lesson) bool {
		gate := l.Lesson.Gate
		if gate == memory.GateStagnation {
			return l.State == memory.Active && (l.Tier != memory.TierCore || p.Grind.Enabled)
		}
		return l.State == memory.Active && (l.Tier != memory.TierCore || railEnabled(p, gate))
	})
}

func (c *Case) rankedLessons(gate, failure string, eligible func(*memory.Lesson) bool) []memory.Lesson {
	settings := &c.Policy.Intelligence.Lessons
	if !settings.Enabled {
		return nil
	}
	lessons := slices.DeleteFunc(memory.Lessons(c.Views, memory.ViewerOf(c.Event), settings), func(l memory.Lesson) bool {
		return !eligible(&l) || slices.Contains(c.Event.Facts.BrokenLessons, l.ID)
	})
	memory.Rank(lessons, settings, gate, failure)
	return lessons
}

func openingLessons(c *Case) Opinion {
	settings := &c.Policy.Intelligence.Lessons
	opinion, shown := fitLessons(StandingLessons(c.Policy, c.Views, c.Event), settings.MaxInjectSession, settings.MaxCharsSession)
	if len(shown) > 0 {
		opinion.Verdict = schema.Context
	}
	return opinion
}

// retryLessons are the text, sources and notes that lessons add to a refused stop.
func (c *Case) retryLessons(o *objection) Opinion {
	if o.category == categoryConfig {
		return Opinion{}
	}
	failure := o.output
	for _, f := range o.findings {
		failure += "\n" + DescribeFinding(f) + "\n" + f.Detail
	}
	failure = strings.ToLower(failure)
	lessons := c.rankedLessons(o.rule, failure, func(l *memory.Lesson) bool {
		switch gate := l.Lesson.Gate; {
		case l.State == memory.Candidate:
			// The session that a candidate was learned from knows it already.
			return gate == o.rule && !slices.Equal(l.Use.Sessions, []string{c.Event.Session})
		case l.State != memory.Active:
			return false
		case gate == "":
			return l.Mentioned(failure) > 0
		default:
			return gate == o.rule || (gate == memory.GateStagnation && GateCommand(c.Policy, o.rule) != nil)
		}
	})
	settings := &c.Policy.Intelligence.Lessons
	opinion, shown := fitLessons(lessons, settings.MaxInjectRetry, settings.MaxCharsRetry)
	for _, lesson := range shown {
		opinion.Notes = append(opinion.Notes, schema.Note{Rule: o.rule, Name: memory.ShownNote, Value: lesson.ID})
	}
	return opinion
}

// fitLessons writes whole lessons, at least one, and says how many were left out.
func fitLessons(ranked []memory.Lesson, count, chars int) (opinion Opinion, shown []memory.Lesson) {
	if len(ranked) == 0 {
		return opinion, nil
	}
	opinion.Text = lessonsHeading
	for _, lesson := range ranked {
		line := lesson.Line()
		chars -= utf8.RuneCountInString(line) + 1
		if len(shown) > 0 && (chars < 0 || len(shown) == count) {
			break
		}
		opinion.Text += "\n" + line
		shown = append(shown, lesson)
	}
	// Those left out are sources too: erasing one would change their count.
	for _, lesson := range ranked {
		if lesson.Tier != memory.TierCore {
			opinion.Sources = append(opinion.Sources, lesson.Source)
		}
	}
	if left := len(ranked) - len(shown); left > 0 {
		opinion.Text += fmt.Sprintf("\n(%d more left out; `harness lessons list` has them.)", left)
	}
	return opinion, shown
}
