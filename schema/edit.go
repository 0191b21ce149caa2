package schema

// Edit is what one tool call did to one file. A call that failed or was refused has none.
type Edit struct {
	// Path is relative to the worktree, with forward slashes. It is absolute for a file elsewhere.
	Path string `msgpack:"path" json:"path" redact:"known"`
	// From is the path that the file was moved from.
	From string `msgpack:"from,omitempty" json:"from,omitempty" redact:"known"`
	Op   EditOp `msgpack:"op" json:"op" redact:"-"`
	// PatchBytes is the length of this edit's part of the whole of Text.Patch.
	PatchBytes int `msgpack:"patch_bytes,omitempty" json:"patch_bytes,omitempty"`
	// InInput says that the edit has no such part, because the file's whole text is Text.Input.
	InInput bool `msgpack:"in_input,omitempty" json:"in_input,omitempty"`
	// Lines are the fingerprints of the redacted lines, as fingerprint.Lines encodes them.
	// Views need them because they cannot read the whole of a long text.
	Lines []byte `msgpack:"lines,omitempty" json:"-"`
}

// EditOp says how an edit changed its file.
type EditOp string

// The ways to change a file.
const (
	EditCreate EditOp = "create"
	EditChange EditOp = "change"
	// EditOverwrite wrote a whole file. What the file held before, if it existed, is not known.
	EditOverwrite EditOp = "overwrite"
	EditDelete    EditOp = "delete"
)

// Commit is a commit that a shell command made.
type Commit struct {
	// Hash is as short as git printed it. It is empty if git printed nothing.
	Hash    string `msgpack:"hash,omitempty" json:"hash,omitempty" redact:"known"`
	Branch  string `msgpack:"branch,omitempty" json:"branch,omitempty" redact:"known"`
	Subject string `msgpack:"subject" json:"subject"`
}
