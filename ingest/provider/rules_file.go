package provider

// RulesFile is a file in a worktree that a client reads as standing instructions, and that can be harness's alone.
type RulesFile struct {
	// Path is relative to the worktree; empty if the client has no such file.
	Path string
	// Preamble is what the file must begin with for the client to read it.
	Preamble string
	// Needed says that the client may lose the context given at session start.
	Needed bool
}
