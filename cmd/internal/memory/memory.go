// Package memory decides what is admitted to memory.
package memory

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/ingest/redact"
	memoryview "github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// MaxChars bounds a memory, which is a short statement and no document.
const MaxChars = 2000

// Note is a memory that is not yet admitted.
type Note struct {
	Text string            `json:"text"`
	Type schema.MemoryType `json:"type,omitempty"`
	// Plane defaults to memory.writeScope.
	Plane   schema.Plane `json:"plane,omitempty"`
	Pinned  bool         `json:"pinned,omitempty"`
	Expires schema.Time  `json:"expires,omitempty"`
	// Source is the file and line that it was read from, if any.
	Source string `json:"source,omitempty"`
}

// Writer is who wants to add a memory, and under which rules.
type Writer struct {
	// Agent is false for the operator.
	Agent bool
	// ReadOutside says that the agent has read untrusted content.
	ReadOutside bool
	Persist     schema.Persist
	Policy      policy.Memory
}

// MayWrite says why, if nothing is admitted from the writer.
func (w *Writer) MayWrite() error {
	switch {
	case w.Persist == schema.PersistInvalid:
		return errors.New("config error: " + schema.PersistVariable + " must be true or false, and counts as false until it is")
	case w.Persist == schema.PersistOff:
		return errors.New("memory is read-only here, since " + schema.PersistVariable + " is false")
	case w.Agent && !w.Policy.Persist:
		return errors.New("memory is read-only for sessions, since memory.persist is false")
	}
	return nil
}

// Tidy gives text as it is stored: with plain spaces and line ends, and no white space around it.
func Tidy(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " \t")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Admit completes a note, or says why it is refused. The error never quotes the note.
func (w *Writer) Admit(note *Note, secrets *redact.Redactor) error {
	scope := schema.Plane(w.Policy.WriteScope)
	note.Text, note.Type, note.Plane = Tidy(note.Text), cmp.Or(note.Type, schema.MemoryFact), cmp.Or(note.Plane, scope)
	switch chars := utf8.RuneCountInString(note.Text); {
	case chars == 0:
		return errors.New("the memory is empty")
	case chars > MaxChars:
		return fmt.Errorf("a memory holds at most %d characters, and this has %d: split it, or keep it in a file and remember the path",
			MaxChars, chars)
	case note.Type != schema.MemoryFact && note.Type != schema.MemoryDecision && note.Type != schema.MemoryPreference:
		return fmt.Errorf("%.20q is not a type of memory: use fact, decision or preference", note.Type)
	case note.Plane != schema.PlaneProject && note.Plane != schema.PlanePersonal:
		return fmt.Errorf("%.20q is not a plane: use project or personal", note.Plane)
	case w.Agent && note.Plane != scope:
		return fmt.Errorf("sessions write only to the %s plane, as memory.writeScope says", scope)
	case w.Agent && note.Pinned:
		return errors.New("only the operator pins a memory")
	}
	found := redact.Counts{}
	secrets.Mask(note.Text, redact.Everything, found)
	if len(found) > 0 {
		kind := slices.Min(slices.Collect(maps.Keys(found)))
		return fmt.Errorf("the text holds what looks like a secret (%s): say where it is kept, not what it is", kind)
	}
	return nil
}

// Event makes the event that adds an admitted note. The caller says in it who wrote it.
func (w *Writer) Event(note *Note, project, supersedes string, evidence []schema.Ref) *schema.Event {
	return memoryview.Add(project, rand.Text(), schema.Memory{
		Plane: note.Plane, Type: note.Type, Pinned: note.Pinned, Expires: note.Expires,
		Supersedes: supersedes, Evidence: evidence, Untrusted: w.Agent && w.ReadOutside,
	}, schema.MemoryBody{Text: note.Text})
}
