package schema

// Events about memories and lessons. Each has Facts.Memory.
const (
	// MemoryAdded is a new entry. Its text has a scope of its own, so that it can be erased alone.
	// Fields: Facts.Memory, Text.Remembered.
	MemoryAdded Kind = "memory.added"
	// MemoryPinned pins or unpins an entry.
	// Fields: Facts.Memory.
	MemoryPinned Kind = "memory.pinned"
	// MemoryForgotten retires an entry.
	// Fields: Facts.Memory.
	MemoryForgotten Kind = "memory.forgotten"
	// MemoryApproved releases an entry from quarantine.
	// Fields: Facts.Memory.
	MemoryApproved Kind = "memory.approved"
	// LessonRecurred says that the header's session was stuck on the failure that a lesson is about.
	// Fields: Facts.Memory.
	LessonRecurred Kind = "lesson.recurred"
)

// MemoryFacts are the facts about memories and lessons.
type MemoryFacts struct {
	Memory *Memory `msgpack:"memory,omitempty" json:"memory,omitempty"`
	// BrokenLessons are the ids of lessons whose refs do not resolve in the event's worktree.
	BrokenLessons []string `msgpack:"broken_lessons,omitempty" json:"broken_lessons,omitempty"`
}

// MemoryText is the text about memories and lessons.
type MemoryText struct {
	// Remembered is kept even where prompts and outputs are not, since it was written in order to be kept.
	Remembered *MemoryBody `msgpack:"remembered,omitempty" json:"remembered,omitempty" record:"always"`
}

// Personal reports whether the event is about the personal plane, and so must never leave this machine.
func (f *MemoryFacts) Personal() bool { return f.Memory != nil && f.Memory.Plane == PlanePersonal }

// Plane says who shares an entry.
type Plane string

// The planes.
const (
	// PlaneProject is shared by the worktrees and machines of the header's project.
	PlaneProject Plane = "project"
	// PlanePersonal is this operator's, in every project. Its lessons are the global tier.
	PlanePersonal Plane = "personal"
)

// MemoryType says what an entry is.
type MemoryType string

// The types of entry.
const (
	MemoryFact       MemoryType = "fact"
	MemoryDecision   MemoryType = "decision"
	MemoryPreference MemoryType = "preference"
	MemoryLesson     MemoryType = "lesson"
)

// Memory names an entry, and says what the event does to it.
type Memory struct {
	ID    string     `msgpack:"id,omitempty" json:"id,omitempty"`
	Plane Plane      `msgpack:"plane" json:"plane"`
	Type  MemoryType `msgpack:"type,omitempty" json:"type,omitempty"`
	// Supersedes is the id of the entry that this one replaces.
	Supersedes string `msgpack:"supersedes,omitempty" json:"supersedes,omitempty"`
	// Starts and Expires bound the time in which it holds; zero is no bound.
	Starts  Time `msgpack:"starts,omitempty" json:"starts,omitempty"`
	Expires Time `msgpack:"expires,omitempty" json:"expires,omitempty"`
	Pinned  bool `msgpack:"pinned,omitempty" json:"pinned,omitempty"`
	// Untrusted is set for what a session wrote after it had read untrusted content.
	Untrusted bool `msgpack:"untrusted,omitempty" json:"untrusted,omitempty"`
	// Evidence lists the events that back it.
	Evidence []Ref   `msgpack:"evidence,omitempty" json:"evidence,omitempty"`
	Lesson   *Lesson `msgpack:"lesson,omitempty" json:"lesson,omitempty"`

	// Approves is the MemoryAdded event whose very wording is approved.
	Approves *Ref `msgpack:"approves,omitempty" json:"approves,omitempty"`
}

// Lesson is what makes an entry a lesson.
type Lesson struct {
	// Key is the same for the same lesson in any tier: the nearer tier wins it.
	Key string `msgpack:"key" json:"key"`
	// Gate is the rule whose failures it is about; empty for any work.
	Gate string `msgpack:"gate,omitempty" json:"gate,omitempty"`
	// Fingerprint is the failure that it was learned from; empty if it was written by hand.
	Fingerprint string `msgpack:"fingerprint,omitempty" json:"fingerprint,omitempty"`
	// Promoted is set for a lesson that the operator raised to the global tier.
	Promoted bool `msgpack:"promoted,omitempty" json:"promoted,omitempty"`
}

// MemoryBody is an entry's wording. A lesson's instruction is its Text; the other fields are for lessons only.
type MemoryBody struct {
	Text   string `msgpack:"text" json:"text"`
	Avoid  string `msgpack:"avoid,omitempty" json:"avoid,omitempty"`
	Prefer string `msgpack:"prefer,omitempty" json:"prefer,omitempty"`
	// Check is what to make sure of before trying again.
	Check string `msgpack:"check,omitempty" json:"check,omitempty"`
	// Tokens are lower-case words whose presence in a failure makes the lesson relevant.
	Tokens []string `msgpack:"tokens,omitempty" json:"tokens,omitempty"`
	// Refs are the PATH or PATH:SYMBOL that it speaks of. It is withheld while one is broken.
	Refs []string `msgpack:"refs,omitempty" json:"refs,omitempty" redact:"known"`
}
