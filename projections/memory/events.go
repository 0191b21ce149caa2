package memory

import (
	"github.com/harness/harness/schema"
)

// Add makes the event that adds an entry. The caller sets its source, and its session if it has one.
// nonce must be random: it makes the id, unless facts has one, and the scope of the text.
func Add(project, nonce string, facts schema.Memory, body schema.MemoryBody) *schema.Event {
	if facts.Lesson != nil {
		facts.Type, facts.ID = schema.MemoryLesson, LessonID(facts.Plane, project, facts.Lesson.Key)
	}
	if facts.ID == "" {
		facts.ID = schema.ID(name, nonce)
	}
	if facts.Type == "" {
		facts.Type = schema.MemoryFact
	}
	e := about(schema.MemoryAdded, project, facts)
	e.Scope, e.Text.Remembered = schema.ID("memory-text", nonce), &body
	return e
}

// LessonID is the id of the entry that holds the lesson with a given key in one tier.
func LessonID(plane schema.Plane, project, key string) string {
	return schema.ID("lesson", shelf(plane, project), key)
}

// Pin makes the operator's event that pins or unpins an entry.
func Pin(entry *Entry, pinned bool) *schema.Event {
	e := entry.event(schema.MemoryPinned)
	e.Facts.Memory.Pinned = pinned
	return e
}

// Forget makes the operator's event that retires an entry. Its text stays until Entry.Scopes are erased.
func Forget(entry *Entry) *schema.Event { return entry.event(schema.MemoryForgotten) }

// Approve makes the operator's event that releases an entry, in its present wording, from quarantine.
func Approve(entry *Entry) *schema.Event {
	e := entry.event(schema.MemoryApproved)
	e.Facts.Memory.Approves = new(entry.Source)
	return e
}

func (e *Entry) event(kind schema.Kind) *schema.Event {
	return about(kind, e.Project, schema.Memory{ID: e.ID, Plane: e.Plane, Type: e.Type})
}

func about(kind schema.Kind, project string, facts schema.Memory) *schema.Event {
	e := new(schema.Event)
	e.Kind, e.Source, e.Facts.Memory = kind, schema.SourceOperator, &facts
	if facts.Plane != schema.PlanePersonal {
		e.Project = project
	}
	return e
}
