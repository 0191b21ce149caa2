package turns

import (
	"slices"

	"github.com/harness/harness/projections"
	history "github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

const name = "turns"

// View folds turns, gate results and proofs. Every key belongs to one origin.
var View = projections.View{Name: name, Version: 1, Fold: fold}

const (
	keptWorktrees = 16
	keptHeads     = 64
	keptChanged   = 50
)

var sessions = projections.NewTable[Session](name, "session")

func fold(w *projections.Writer, e *schema.Event) {
	if e.Kind == schema.GateFinished && e.Facts.Gate != nil {
		foldGate(w, e)
		return
	}
	if e.Session == "" || e.Source != schema.SourceHook && e.Facts.Declared == nil {
		return
	}
	key := projections.Key(e.Origin, e.Session)
	s, _ := sessions.Get(w, key)
	changed := e.Facts.Declared != nil
	s.Declared = s.Declared.With(e)
	if e.Source == schema.SourceHook {
		changed = s.follow(w, e) || changed
		changed = s.place(e) || changed
		changed = s.prove(w, e) || changed
		tally(w, e)
	}
	if changed {
		sessions.Put(w, key, s)
	}
}

// follow tracks the course of a turn, and reports whether the session changed.
func (s *Session) follow(w *projections.Writer, e *schema.Event) bool {
	switch {
	// A follow-up that the client submits as a prompt must not reset the cap.
	case e.Kind == schema.PromptSubmit && history.OperatorPrompt(e):
		s.begin()
	case e.Kind == schema.Stop:
		s.stop(w, e)
	case e.Kind == schema.SubagentStop && len(e.Facts.Decision.Noted(NudgedNote)) > 0:
		s.Nudged = append(slices.Clip(s.Nudged), e.Facts.Decision.Noted(NudgedNote)...)
	case e.Kind == schema.TurnInterrupted:
		s.Status = Interrupted
		s.see(e.Facts.Inspection)
	case e.Kind == schema.TurnFailed:
		s.Status = Failed
		s.see(e.Facts.Inspection)
	case !s.Acted && (e.Kind.BeforeAction() || e.Kind.AfterAction()):
		s.Acted = true
	default:
		return false
	}
	return true
}

func (s *Session) begin() {
	// A turn that was cut short has not been judged, so its commits still count as changes.
	judged := s.Status != Interrupted && s.Status != Failed && s.Status != Blocked
	s.Loops, s.Nudged, s.Acted, s.Advised = 0, nil, false, nil
	s.Bases = slices.Clone(s.Bases)
	for i := range s.Bases {
		s.Bases[i].Stale = s.Bases[i].Stale || judged
	}
}

// place notes the commit at which an event happened, and reports whether that was news.
func (s *Session) place(e *schema.Event) bool {
	git := e.Facts.Git
	if git == nil || *git == (schema.Git{}) {
		return false
	}
	base, known := s.Base(e.Worktree)
	if known && !base.Stale && slices.Contains(base.Heads, git.Head) {
		return false
	}
	if !known {
		base = Base{Worktree: e.Worktree, First: git.Head, Stale: true}
	}
	if base.Stale {
		base.Turn, base.Stale = git.Head, false
	}
	if !slices.Contains(base.Heads, git.Head) {
		base.Heads = last(append(slices.Clip(base.Heads), git.Head), keptHeads)
	}
	others := without(s.Bases, func(b Base) bool { return b.Worktree == e.Worktree })
	s.Bases = last(append(others, base), keptWorktrees)
	return true
}

func (s *Session) see(seen *schema.Inspection) {
	if seen != nil && seen.Unseen == "" {
		s.Changed, s.Content = first(seen.Changed, keptChanged), seen.Content
	}
}

func first[T any](list []T, n int) []T { return slices.Clip(list[:min(n, len(list))]) }

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// without filters a copy, and gives nil rather than an empty list, as a stored value reads back.
func without[T any](list []T, drop func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
