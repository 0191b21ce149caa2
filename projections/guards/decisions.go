package guards

import (
	"iter"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Decided points at an event whose decision was more than no objection.
type Decided struct {
	Ref      schema.Ref `msgpack:"ref"`
	Position uint64     `msgpack:"position"`
	Project  string     `msgpack:"project,omitempty"`
	Session  string     `msgpack:"session,omitempty"`
	Rule     string     `msgpack:"rule"`
	// Routine marks context that a rule meant only to tell, and actions that an exception let through.
	Routine bool `msgpack:"routine,omitempty"`
}

var decisions = projections.NewTable[Decided](name, "decisions")

func indexDecision(w *projections.Writer, e *schema.Event) {
	d := e.Facts.Decision
	if d == nil {
		return
	}
	entry := Decided{Ref: e.Ref(), Position: e.Position, Project: e.Project, Session: e.Session, Rule: d.Rule}
	if lifted, ok := Lifted(d); ok {
		entry.Rule, entry.Routine = lifted.Rule, lifted.Name == ExceptedNote
	} else if d.Verdict == schema.Abstain && (d.Wanted == "" || d.Wanted == schema.Context) {
		return
	} else {
		entry.Routine = d.Verdict == schema.Context && d.Wanted == ""
	}
	decisions.Put(w, projections.Key(projections.Ordinal(e.Recorded), e.Origin, projections.Ordinal(e.Seq)), entry)
}

// Lifted returns the AllowedNote or ExceptedNote of a decision that let a refused action through.
func Lifted(d *schema.Decision) (schema.Note, bool) {
	for _, note := range d.Notes {
		if note.Name == AllowedNote || note.Name == ExceptedNote {
			return note, true
		}
	}
	return schema.Note{}, false
}

// Decisions yields the decisions of every origin, the latest first.
func Decisions(r projections.Reader) iter.Seq2[string, Decided] { return decisions.ScanBack(r, "") }

// Position finds a listed decision in this machine's copy of its origin's events.
func Position(r projections.Reader, ref schema.Ref) (uint64, bool) {
	for _, d := range Decisions(r) {
		if d.Ref == ref {
			return d.Position, true
		}
	}
	return 0, false
}
