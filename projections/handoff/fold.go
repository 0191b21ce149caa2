package handoff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/schema"
)

const name = "handoff"

// View folds each session's slice.
var View = projections.View{Name: name, Version: 2, Fold: fold}

// NoteInherited names the note by which a session's first event records what it inherits.
// Its value is Link.Note.
const NoteInherited = "inherited"

// NoteRetold names the note by which a rule says that it has told a session its slice after compaction.
const NoteRetold = "handoff-retold"

// Note writes the link as the value of a note.
func (l Link) Note() string {
	return l.Session + "@" + schema.Ref{Origin: l.Origin, Seq: l.Seq}.String()
}

func parseLink(note string) Link {
	session, event, _ := strings.Cut(note, "@")
	ref, err := schema.ParseRef(event)
	if err != nil {
		return Link{}
	}
	return Link{ref.Origin, session, ref.Seq}
}

type record struct {
	Slice
	// Hooked says that hooks report the session; other sources then add only what hooks cannot see.
	Hooked bool
	// Prompted is when the latest turn began.
	Prompted schema.Time
	// Compacted says that the session's context was cut, and it has not been told its slice since.
	Compacted bool
	// Cleared names the fields that take nothing from the predecessor.
	Cleared []string
}

// entry is a session in the list of a place.
type entry struct {
	Session string
	At      schema.Time
}

// maxEntries bounds the list of a place. A predecessor is found behind that many live neighbours, less one.
const maxEntries = 64

var (
	// records is keyed by origin and session.
	records = projections.NewTable[record](name, "slice")
	// frozen keeps a slice as others may have inherited it, under its key and Seq, when its session takes up work again.
	frozen = projections.NewTable[record](name, "frozen")
	// starts holds when a session last began in each project of each origin.
	starts = projections.NewTable[schema.Time](name, "start")
	// places lists the sessions with something to tell, the latest first, by worktree and by branch.
	places = projections.NewTable[[]entry](name, "place")
)

func worktreeKey(origin, worktree string) string { return projections.Key("w", origin, worktree) }

func branchKey(origin, project, branch string) string {
	return projections.Key("b", project, origin, branch)
}

func fold(w *projections.Writer, e *schema.Event) {
	if e.Session == "" {
		return
	}
	if begins(e) {
		starts.Put(w, projections.Key(e.Origin, e.Project), e.Recorded)
	}
	compacted := e.Kind == schema.CompactBefore && e.Source == schema.SourceHook && e.Facts.Agent == nil
	if compacted || len(e.Facts.Decision.Noted(NoteRetold)) > 0 {
		key := projections.Key(e.Origin, e.Session)
		if rec, ok := records.Get(w, key); ok {
			rec.Compacted = compacted
			records.Put(w, key, rec)
		}
	}
	if concerns(e) {
		update(w, e)
	}
}

// begins holds for a start that is more than the end of a compaction.
func begins(e *schema.Event) bool {
	life := e.Facts.Lifecycle
	return e.Kind == schema.SessionStart && e.Source == schema.SourceHook && e.Facts.Agent == nil && (life == nil || life.Cause != schema.StartCompact)
}

func update(w *projections.Writer, e *schema.Event) {
	key := projections.Key(e.Origin, e.Session)
	rec, known := records.Get(w, key)
	if rec.Hooked && (e.Source == schema.SourceStream || e.Imported()) && !rec.addsTo(e) {
		return
	}
	if known && rec.resumes(e) {
		old := rec
		old.Slice = rec.clone()
		frozen.Put(w, projections.Key(key, projections.Ordinal(rec.Seq)), old)
	}
	rec.describe(e)
	worked := rec.fill(e)
	records.Put(w, key, rec)
	if worked && !rec.Empty() {
		rec.list(w, worktreeKey(rec.Origin, rec.Worktree))
		if rec.Branch != "" {
			rec.list(w, branchKey(rec.Origin, rec.Project, rec.Branch))
		}
	}
}

// concerns lets most events pass without a read.
func concerns(e *schema.Event) bool {
	switch e.Kind {
	case schema.SessionStart, schema.SessionEnd, schema.PromptSubmit, schema.Stop, schema.TurnFailed,
		schema.TurnInterrupted, schema.EditAfter, schema.HandoffSet:
		return true
	case schema.ResponseAfter:
		return e.Facts.Agent == nil
	}
	if effect := e.Facts.Effect; effect != nil && e.Kind.AfterAction() && (effect.Check || effect.Wrote) {
		return true
	}
	return e.Text.Plan != nil || e.Facts.Decision.Sent() == schema.Deny
}

// addsTo reports whether a stream or transcript tells what hooks did not: most clients have none for an API error.
func (rec *record) addsTo(e *schema.Event) bool {
	cutShort := e.Kind == schema.TurnFailed || e.Kind == schema.TurnInterrupted
	// A hook is stamped a moment after the line that the client wrote for it.
	const lag = 5 * time.Second
	return (cutShort || e.Kind == schema.ResponseAfter) && rec.Status == Unfinished && e.Time >= rec.Updated.Add(-lag) && e.Time >= rec.Prompted
}

// resumes reports whether the session goes on after a break in which its slice could be inherited.
func (rec *record) resumes(e *schema.Event) bool {
	if e.Imported() || rec.Empty() {
		return false
	}
	again := e.Kind == schema.PromptSubmit || e.Kind == schema.SessionStart || e.Kind == schema.HandoffSet
	return again && (rec.Ended || rec.Status == Failed) || e.Time.Sub(rec.Updated) >= presence.Silence
}

func (rec *record) describe(e *schema.Event) {
	rec.ID, rec.Origin, rec.Seq = e.Session, e.Origin, e.Seq
	rec.Name, rec.Provider = cmp.Or(rec.Name, e.Facts.SessionName), cmp.Or(rec.Provider, e.Provider)
	rec.Hooked = rec.Hooked || e.Source == schema.SourceHook
	if e.Worktree != "" && (e.Facts.Agent == nil || rec.Worktree == "") {
		rec.Project, rec.Worktree = e.Project, e.Worktree
		if git := e.Facts.Git; git != nil {
			rec.Branch, rec.Head = git.Branch, git.Head
		}
	}
	for _, note := range e.Facts.Decision.Noted(NoteInherited) {
		rec.From = cmp.Or(rec.From, parseLink(note))
	}
}

// list moves the session to its rank in a place.
func (rec *record) list(w *projections.Writer, place string) {
	entries, _ := places.Get(w, place)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Session == rec.ID })
	rank := 0
	for rank < len(entries) && entries[rank].At > rec.Updated {
		rank++
	}
	entries = slices.Insert(entries, rank, entry{rec.ID, rec.Updated})
	places.Put(w, place, entries[:min(len(entries), maxEntries)])
}
