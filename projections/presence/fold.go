// Package presence is the view of who is at work now, and on which files.
//
// It stores times only. Whether a session is live, or a claim still stands, is
// worked out on reading, from the reader's clock.
package presence

import (
	"cmp"
	"slices"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

const name = "presence"

// View folds heartbeats and claims.
var View = projections.View{Name: name, Version: 2, Fold: fold}

const (
	// Silence is how long a session that has not ended stays live without an event.
	Silence = 30 * time.Minute
	// ClaimLife is how long a write claims its file.
	ClaimLife = 10 * time.Minute

	maxClaims = 20
	maxWarned = 64
)

// NoteWarned names the note by which a rule says that it has warned of another
// machine's claim. Its value is Holder.Mark.
const NoteWarned = "remote-claim"

type record struct {
	Session
	// Hooked says that hooks report the session, so its stream only lags behind them.
	Hooked bool
	// Waiter is the subagent that waits for the operator, if it is not the main one.
	Waiter string
	Warned []string
	// Requests are the calls to harness itself that the session has announced and not finished.
	Requests []string
}

var (
	records = projections.NewTable[record](name, "session")
	// recent maps the period of a session's last heartbeat and its key to that key, until it ends.
	recent = projections.NewTable[string](name, "recent")
	// holders is keyed by project and path. Its lists are sorted, and an origin
	// changes only its own entries, so they converge.
	holders = projections.NewTable[[]Holder](name, "holder")
)

func periodOf(t schema.Time) int64 { return int64(t) / int64(Silence) }

func recentKey(t schema.Time, key string) string {
	return projections.Key(projections.Ordinal(periodOf(t)), key)
}

func fold(w *projections.Writer, e *schema.Event) {
	if e.Session == "" {
		return
	}
	switch e.Source {
	case schema.SourceHook, schema.SourceStream:
		heartbeat(w, e)
	case schema.SourceTranscript:
		if e.Kind == schema.TurnFailed || e.Kind == schema.TurnInterrupted {
			turnCutShort(w, e)
		}
	}
}

// turnCutShort takes from a transcript what some clients have no hook for. It is no heartbeat.
func turnCutShort(w *projections.Writer, e *schema.Event) {
	key := projections.Key(e.Origin, e.Session)
	if rec, ok := records.Get(w, key); ok && e.Facts.Agent == nil && e.Time >= rec.Seen && rec.State != Ended {
		rec.enter(stateAfterTurn(e), e.Time)
		records.Put(w, key, rec)
	}
}

func heartbeat(w *projections.Writer, e *schema.Event) {
	key := projections.Key(e.Origin, e.Session)
	rec, known := records.Get(w, key)
	rec.Hooked = rec.Hooked || e.Source == schema.SourceHook
	lagging := rec.Hooked && e.Source == schema.SourceStream
	if rec.State == Ended && !revives(e, lagging) {
		return
	}
	// A spooled event happened before it was recorded, and none happened after.
	now := min(e.Time, e.Recorded)
	listed, before := known && rec.State != Ended, rec.Seen
	rec.describe(e, now)
	rec.noteStanding(e)
	if !lagging || e.Kind == schema.TurnFailed || e.Kind == schema.SessionEnd {
		rec.enter(rec.stateAfter(e), now)
	}
	switch {
	case rec.State == Ended:
		rec.release(w, len(rec.Claims))
		rec.Warned = nil
	case e.Kind == schema.EditAfter && e.Facts.Tool != nil && !lagging:
		for _, file := range e.Facts.Tool.Files {
			rec.claim(w, Claim{Path: file.Path, At: now, Project: e.Project, Worktree: e.Worktree})
		}
	}
	rec.Warned = append(rec.Warned, e.Facts.Decision.Noted(NoteWarned)...)
	rec.Warned = rec.Warned[max(0, len(rec.Warned)-maxWarned):]

	moved := periodOf(before) != periodOf(rec.Seen)
	if listed && (moved || rec.State == Ended) {
		recent.Delete(w, recentKey(before, key))
	}
	if rec.State != Ended && (moved || !listed) {
		recent.Put(w, recentKey(rec.Seen, key), key)
	}
	records.Put(w, key, rec)
}

// revives tells a resumed session from the last lines of one that has ended.
func revives(e *schema.Event, lagging bool) bool {
	if e.Source == schema.SourceStream {
		return e.Kind == schema.SessionStart && !lagging
	}
	return e.Kind != schema.ClientNotice && e.Kind != schema.SessionEnd
}

func (rec *record) describe(e *schema.Event, now schema.Time) {
	rec.ID, rec.Origin, rec.Provider = e.Session, e.Origin, e.Provider
	rec.Name, rec.Seen = cmp.Or(rec.Name, e.Facts.SessionName), max(rec.Seen, now)
	if e.Worktree != "" {
		rec.Project, rec.Worktree = e.Project, e.Worktree
	}
	if e.Facts.Git != nil {
		rec.Branch = e.Facts.Git.Branch
	}
	if e.Facts.Agent == nil {
		rec.Model = cmp.Or(e.Facts.Model, rec.Model)
	}
}

func (rec *record) enter(state State, now schema.Time) {
	if state != rec.State {
		rec.State, rec.Since = state, now
	}
}

func (rec *record) stateAfter(e *schema.Event) State {
	var life schema.Lifecycle
	if e.Facts.Lifecycle != nil {
		life = *e.Facts.Lifecycle
	}
	agent := ""
	if e.Facts.Agent != nil {
		agent = e.Facts.Agent.ID
	}
	unchanged := rec.State
	if unchanged == "" || unchanged == Ended {
		unchanged = Working
	}
	switch verdict := e.Facts.Decision.Sent(); {
	case e.Kind == schema.PermissionWait || verdict == schema.Ask:
		rec.Waiter = agent
		return Waiting
	case agent != "" && (rec.State != Waiting || agent != rec.Waiter):
		return unchanged
	case e.Kind == schema.SessionEnd:
		return Ended
	case e.Kind == schema.SessionStart && life.Cause != schema.StartCompact && e.Source == schema.SourceHook,
		e.Kind == schema.Stop && verdict != schema.Continue && !life.Background,
		e.Kind == schema.TurnFailed, e.Kind == schema.TurnInterrupted:
		return stateAfterTurn(e)
	case e.Kind == schema.Stop, e.Kind == schema.PromptSubmit, e.Kind.BeforeAction(), e.Kind.AfterAction():
		return Working
	}
	return unchanged
}

// stateAfterTurn is the state in which an event that ends a turn leaves its session.
func stateAfterTurn(e *schema.Event) State {
	if e.Kind == schema.TurnFailed && e.Facts.Lifecycle != nil && e.Facts.Lifecycle.Cause == schema.CauseQuota {
		return OutOfQuota
	}
	return Idle
}

// claim puts a file last among the session's claims.
func (rec *record) claim(w *projections.Writer, claim Claim) {
	rec.Claims = slices.DeleteFunc(rec.Claims, func(c Claim) bool { return c.Path == claim.Path && c.Worktree == claim.Worktree })
	rec.Claims = append(rec.Claims, claim)
	rec.setHolder(w, claim, true)
	rec.release(w, len(rec.Claims)-maxClaims)
}

// release gives up the n oldest claims.
func (rec *record) release(w *projections.Writer, n int) {
	for ; n > 0; n-- {
		rec.setHolder(w, rec.Claims[0], false)
		rec.Claims = rec.Claims[1:]
	}
}

// setHolder adds or removes the session, and drops its origin's claims that have run out.
func (rec *record) setHolder(w *projections.Writer, claim Claim, holds bool) {
	key := projections.Key(claim.Project, claim.Path)
	list, _ := holders.Get(w, key)
	list = slices.DeleteFunc(list, func(h Holder) bool {
		return h.Origin == rec.Origin && (h.Session == rec.ID && h.Worktree == claim.Worktree || rec.Seen.Sub(h.At) >= ClaimLife)
	})
	if holds {
		list = append(list, Holder{rec.Origin, rec.ID, rec.Name, rec.Provider, claim.Worktree, claim.At})
		slices.SortFunc(list, func(a, b Holder) int {
			return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.Session, b.Session), cmp.Compare(a.Worktree, b.Worktree))
		})
	}
	if len(list) == 0 {
		holders.Delete(w, key)
		return
	}
	holders.Put(w, key, list)
}
