package timeline

import (
	"slices"
	"strings"

	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// A turn is one source's entries from a prompt to the next.
type turn struct {
	entries     []*Entry
	first, last schema.Time
	stopped     bool
}

// An account is one source's story of a session.
type account struct {
	turns []*turn
	// calls holds those that have no result yet, oldest first, under callKey.
	calls map[string][]*Entry
}

func (a *account) add(e *schema.Event) {
	t := a.turnFor(e)
	keep := func(entry Entry) *Entry {
		t.entries = append(t.entries, &entry)
		return &entry
	}
	switch {
	case e.Kind == schema.PromptSubmit:
		keep(promptEntry(e))
	case e.Kind.BeforeAction() && e.Facts.Tool != nil:
		// A refused call gets no result, so a later call of its kind must not be taken for it.
		if call := keep(callEntry(e)); !call.Failed {
			a.calls[callKey(e)] = append(a.calls[callKey(e)], call)
		}
	case e.Kind.AfterAction() && e.Facts.Tool != nil:
		if waiting := a.calls[callKey(e)]; len(waiting) > 0 {
			a.calls[callKey(e)] = waiting[1:]
			waiting[0].Decisions = append(waiting[0].Decisions, Decisions(e)...)
			waiting[0].finish(e)
		} else {
			keep(callEntry(e)).finish(e)
		}
	case e.Kind == schema.GateFinished && e.Facts.Gate != nil:
		keep(gateEntry(e))
	default:
		if e.Text.Answer != "" && !t.hasAnswered(e.Text.Answer) {
			answer := keep(entryOf(e, Answer, "Answer", e.Text.Answer))
			answer.Decisions = nil // they are about the stop, which gets a notice
		}
		if entry, notable := noticeEntry(e); notable {
			keep(entry)
		}
	}
}

// turnFor returns the turn that e belongs to, which it may begin or lengthen.
func (a *account) turnFor(e *schema.Event) *turn {
	works := e.Kind == schema.PromptSubmit || e.Kind.BeforeAction() || e.Kind.AfterAction() || e.Text.Answer != ""
	// A stream seldom shows its prompts.
	if len(a.turns) == 0 || sessions.OperatorPrompt(e) || works && e.Source == schema.SourceStream && a.turns[len(a.turns)-1].stopped {
		a.turns = append(a.turns, new(turn))
	}
	t := a.turns[len(a.turns)-1]
	t.stopped = t.stopped || Ends(e.Kind, e.Facts.Decision)
	if works || Ends(e.Kind, e.Facts.Decision) {
		if t.first == 0 {
			t.first = e.Time
		}
		t.last = e.Time
	}
	return t
}

// Ends reports whether an event of this kind, with this decision, is the end of a turn.
func Ends(kind schema.Kind, decision *schema.Decision) bool {
	return kind == schema.Stop && !decision.Sent().Refuses() || kind == schema.TurnFailed || kind == schema.TurnInterrupted
}

// callKey pairs a result with its call, by what it did where the client gives calls no id.
func callKey(e *schema.Event) string {
	if e.Facts.Tool.Call != "" {
		return e.Facts.Tool.Call
	}
	return e.Facts.Tool.Name + " " + e.Text.Command
}

// hasAnswered allows for a client whose stop repeats all that was said in the turn.
func (t *turn) hasAnswered(text string) bool {
	return slices.ContainsFunc(t.entries, func(entry *Entry) bool {
		return entry.Kind == Answer && strings.Contains(entry.Text, strings.TrimSpace(text))
	})
}

// likenesses say whether two sources mean the same turn, the surest test first.
var likenesses = []func(a, b *turn) bool{
	func(a, b *turn) bool { return a.firstCall() != "" && a.firstCall() == b.firstCall() },
	func(a, b *turn) bool { return a.first != 0 && b.first != 0 && a.first <= b.last && b.first <= a.last },
	func(a, b *turn) bool { return a.prompt() != "" && a.prompt() == b.prompt() },
}

func (t *turn) firstCall() string {
	for _, entry := range t.entries {
		if entry.Kind == Call {
			return entry.ID
		}
	}
	return ""
}

func (t *turn) prompt() string {
	if len(t.entries) == 0 || !t.entries[0].Opens {
		return ""
	}
	return t.entries[0].Text
}

// merge adds what a less trusted source knows beyond told: whole turns, and answers within a turn.
func merge(told, lesser []*turn) []*turn {
	unpaired := slices.Clone(told)
	for _, alike := range likenesses {
		lesser = slices.DeleteFunc(lesser, func(t *turn) bool {
			i := slices.IndexFunc(unpaired, func(known *turn) bool { return alike(known, t) })
			if i >= 0 {
				unpaired[i].borrow(t)
				unpaired = slices.Delete(unpaired, i, i+1)
			}
			return i >= 0
		})
	}
	// What is left without any work in it only repeats that the session began.
	return append(told, slices.DeleteFunc(lesser, func(t *turn) bool { return t.first == 0 && len(told) > 0 })...)
}

// borrow takes the answers that t's own source does not report, and a failure that it missed.
func (t *turn) borrow(other *turn) {
	for _, entry := range other.entries {
		if entry.Kind == Answer && !t.hasAnswered(entry.Text) || entry.Kind == Notice && entry.Failed && !t.stopped {
			t.entries = append(t.entries, entry)
		}
	}
	t.stopped = t.stopped || other.stopped
}
