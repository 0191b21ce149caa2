package handoff

import (
	"slices"
	"strings"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// The notes by which a decision records what it told. The fold reads them back.
const (
	// noteInherited names the slice that the session was offered. Its own prompt decides whether it takes that over.
	noteInherited = "inherited"
	// noteAdopted says that the prompt asked for that slice.
	noteAdopted = "adopted"
	// noteToldWhole names a slice whose whole goal and instructions the session was told.
	noteToldWhole = "told-whole"
)

// NoteRetold names the note by which a decision says that it has briefed a session whose context was cut.
const NoteRetold = "handoff-retold"

// Telling is what a session is to hear of earlier work at one event.
type Telling struct {
	// Slice is nil if it is to hear nothing.
	Slice *Slice
	// Own marks the session's own work, which its context has lost.
	Own bool
	// Whole says that the slice holds its whole goal and every instruction.
	Whole bool
	// Notes belong in the decision, and Read among its sources.
	Notes []schema.Note
	Read  []schema.Ref
}

// Tell decides what the event's session is to hear.
func Tell(r projections.Reader, e *schema.Event) (t Telling) {
	if e.Facts.Agent != nil {
		return t
	}
	own, _ := records.Get(r, projections.Key(e.Origin, e.Session))
	switch typed := e.Typed(); {
	case e.Kind == schema.SessionStart:
		t.atStart(r, e, &own)
	case typed != "" && own.awaitsTask():
		t.atFirstPrompt(r, e, &own, typed)
	case typed != "":
		t.atLaterPrompt(r, e, &own, ReadIntent(typed))
	}
	if own.Compacted && t.Slice == nil && !own.awaitsTask() && causeOf(e) != schema.CauseClear {
		t.retell(r, &own)
	}
	return t
}

func (t *Telling) atStart(r projections.Reader, e *schema.Event, own *record) {
	switch cause := causeOf(e); {
	case cause == schema.CauseClear || own.Cleared:
		// The person has asked for an empty context.
	case own.hasTask():
		t.retell(r, own)
	case cause != schema.StartFork:
		if slice := t.take(Offered(r, PlaceOf(e))); slice != nil {
			t.offer(r, slice)
		}
	}
}

func (t *Telling) atFirstPrompt(r projections.Reader, e *schema.Event, own *record, typed string) {
	intent, place := ReadIntent(typed), PlaceOf(e)
	if own.Cleared && !own.Empty() && own.askedFor(intent) {
		t.retell(r, own)
		t.Slice.Expand(r, nil)
		t.Whole = true
		return
	}
	if intent.Asks() {
		if slice := t.take(Requested(r, place, intent)); slice != nil {
			t.handOver(r, own, slice)
			return
		}
	}
	if own.Cleared {
		return
	}
	// The predecessor may have stopped since this session was opened.
	slice := t.take(Offered(r, place))
	switch {
	case slice == nil || !slice.ContinuedBy(typed):
	case !saysNothing(typed):
		t.handOver(r, own, slice)
	case !own.From.isOf(slice):
		t.offer(r, slice)
	}
}

// atLaterPrompt takes "continue" for the session's own work, unless another's is plainly meant.
func (t *Telling) atLaterPrompt(r projections.Reader, e *schema.Event, rec *record, intent Intent) {
	if !intent.Asks() {
		return
	}
	other := t.take(Requested(r, PlaceOf(e), intent))
	own := rec.resolve(r, e.Origin, maxLineage)
	t.Read = append(t.Read, own.Spoken...)
	if other == nil || rec.knows(r, other) {
		return
	}
	if other.DescendsFrom(&own) {
		// Another agent went on with this session's work, and now it comes back.
		if other.Updated > own.Updated {
			t.tellWhole(r, other)
		}
		return
	}
	namesItsClient := other.Provider != own.Provider && slices.Contains(intent.Topic, stem(string(other.Provider)))
	pointedAt := namesItsClient || intent.OtherSession
	switch {
	case len(own.Files) == 0 && (pointedAt || other.matches(intent.Topic) > own.matches(intent.Topic)):
		t.handOver(r, rec, other)
	case pointedAt:
		t.tellWhole(r, other)
	}
}

// take keeps what a search read, and returns what it found.
func (t *Telling) take(choice Choice) *Slice {
	t.Read = append(t.Read, choice.Read...)
	if choice.Slice != nil {
		t.Read = append(t.Read, choice.Slice.Spoken...)
	}
	return choice.Slice
}

// offer tells of work that nobody has asked for.
func (t *Telling) offer(r projections.Reader, slice *Slice) {
	t.note(noteInherited, slice.Link())
	if slice.Has(CutOff) || (!slice.Abridged && len(slice.Requests) == 0) {
		t.tellWhole(r, slice)
	} else {
		t.Slice = slice.outline(r)
	}
}

// handOver makes the session the heir of work that its prompt asks for.
func (t *Telling) handOver(r projections.Reader, own *record, slice *Slice) {
	t.note(noteInherited, slice.Link())
	t.note(noteAdopted, slice.Link())
	if own.Compacted || !own.knows(r, slice) {
		t.tellWhole(r, slice)
	}
}

func (t *Telling) tellWhole(r projections.Reader, slice *Slice) {
	slice.Expand(r, nil)
	t.Slice, t.Whole = slice, true
	t.note(noteToldWhole, slice.Link())
}

func (t *Telling) retell(r projections.Reader, own *record) {
	slice := own.resolve(r, own.Origin, maxLineage)
	t.Slice, t.Own = &slice, true
}

func (t *Telling) note(name string, link Link) {
	value := link.Session + "@" + schema.Ref{Origin: link.Origin, Seq: link.Seq}.String()
	t.Notes = append(t.Notes, schema.Note{Name: name, Value: value})
}

// noted returns the link in an event's note.
func noted(e *schema.Event, name string) (Link, bool) {
	for _, value := range e.Facts.Decision.Noted(name) {
		session, event, _ := strings.Cut(value, "@")
		if ref, err := schema.ParseRef(event); err == nil {
			return Link{ref.Origin, session, ref.Seq}, true
		}
	}
	return Link{}, false
}

// knows reports whether the session has been told all that the slice now says.
func (rec *record) knows(r projections.Reader, slice *Slice) bool {
	if !rec.ToldWhole.isOf(slice) {
		return false
	}
	told, _ := at(r, rec.ToldWhole)
	return told.Updated == slice.Updated
}

// outline leaves out the later instructions, which may grant what was meant for that task alone.
// It keeps the one that led to what is unfinished, since a long session's first goal may be long done.
func (s *Slice) outline(r projections.Reader) *Slice {
	whole := *s
	whole.Expand(r, nil)
	outline := *s
	outline.Abridged, outline.Requests = true, nil
	for _, request := range whole.Requests {
		if request.At <= s.openSince() {
			outline.Requests = []schema.Quote{request}
		}
	}
	if s.Has(UncommittedChanges) {
		outline.Files = slices.DeleteFunc(slices.Clone(s.Files), func(file File) bool { return !file.Uncommitted })
	}
	return &outline
}
