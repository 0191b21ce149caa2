package schema

// TurnUndone is the operator taking back what the session in its header changed.
// Fields: Facts.Undo, Facts.Changed.
const TurnUndone Kind = "turn.undone"

// SnapshotFacts are the facts about the saved states of files. They name snapshots, and hold nothing of what is in them.
type SnapshotFacts struct {
	// Snapshot is set at both ends of a turn, and around a call that is known to write or delete files.
	Snapshot *Snapshot `msgpack:"snapshot,omitempty" json:"snapshot,omitempty"`
	// Saved is set before a call that would discard work. It is nil if nothing would be discarded, or nothing is known of it.
	Saved *Saved `msgpack:"saved,omitempty" json:"saved,omitempty"`
	// Changed lists files of the worktree that the session's commands were seen to change, or that an undo put back.
	Changed []string `msgpack:"changed,omitempty" json:"changed,omitempty"`
	Undo    *Undo    `msgpack:"undo,omitempty" json:"undo,omitempty"`
}

// Snapshot names one saved state of some files.
type Snapshot struct {
	// ID is a keyed hash, so no guess at a file's content can be tested against it. It is empty if nothing could be saved.
	ID string `msgpack:"id,omitempty" json:"id,omitempty"`
	// Whole says that it describes the whole worktree, and not only the files that a call names.
	Whole bool `msgpack:"whole,omitempty" json:"whole,omitempty"`
	// Cause says why something is missing from it.
	Cause string `msgpack:"cause,omitempty" json:"cause,omitempty"`
}

// Saved says whether the work that a call would discard can be brought back.
type Saved struct {
	// Complete also holds when build output and dependencies were skipped.
	Complete bool `msgpack:"complete,omitempty" json:"complete"`
	// Cause is one of the Unsaved constants, unless Complete holds.
	Cause string `msgpack:"cause,omitempty" json:"cause,omitempty"`
}

// Why something was not saved. Each reads well in brackets after "it could not be saved".
const (
	UnsavedTooLarge   = "too large"
	UnsavedTimeout    = "timed out"
	UnsavedUnreadable = "unreadable"
	UnsavedChanging   = "changed while it was read"
	UnsavedRepository = "holds a git repository"
	UnsavedStore      = "the store of snapshots cannot be written"
	UnsavedOff        = "record.content is off"
)

// Undo describes a TurnUndone event.
type Undo struct {
	// Turn is the first turn that was taken back, with all that followed it. It is 0 when an undo was taken back.
	Turn int `msgpack:"turn,omitempty" json:"turn,omitempty"`
	// Before and After are snapshots of the files that it changed, and Files is their number.
	Before string `msgpack:"before" json:"before"`
	After  string `msgpack:"after" json:"after"`
	Files  int    `msgpack:"files" json:"files"`
}
