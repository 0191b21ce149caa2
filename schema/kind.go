package schema

// Kind says what happened. Readers must expect kinds that they do not know.
type Kind string

// What agents do, in terms that no provider owns.
const (
	SessionStart   Kind = "session.start"
	SessionEnd     Kind = "session.end"
	PromptSubmit   Kind = "prompt.submit"
	ToolBefore     Kind = "tool.before"
	ToolAfter      Kind = "tool.after"
	ToolFailure    Kind = "tool.failure"
	ShellBefore    Kind = "shell.before"
	ShellAfter     Kind = "shell.after"
	MCPBefore      Kind = "mcp.before"
	MCPAfter       Kind = "mcp.after"
	ReadBefore     Kind = "read.before"
	EditAfter      Kind = "edit.after"
	SubagentStart  Kind = "subagent.start"
	SubagentStop   Kind = "subagent.stop"
	Stop           Kind = "stop"
	CompactBefore  Kind = "compact.before"
	CompactAfter   Kind = "compact.after"
	ResponseAfter  Kind = "response.after"
	ThoughtAfter   Kind = "thought.after"
	PermissionWait Kind = "permission.wait"
	// TurnFailed is a turn ended by an API error, such as a spent quota.
	TurnFailed Kind = "turn.failed"
	// TurnInterrupted is a turn ended by the operator.
	TurnInterrupted Kind = "turn.interrupted"
	// ClientNotice is an event that the adapter knows and no view needs; Facts.Native names it.
	ClientNotice Kind = "client.notice"
	// ClientUnknown is an event that the adapter does not know, kept in Text.Raw.
	ClientUnknown Kind = "client.unknown"
)

// What harness records about itself.
const (
	// OriginCreated is every origin's first event: it names the key and the operator.
	OriginCreated Kind = "origin.created"
	// OriginKeyChanged names a new signing key, vouched for by the old one.
	OriginKeyChanged Kind = "origin.key-changed"
	// ProjectSeen names a project and one of its worktrees.
	ProjectSeen Kind = "project.seen"
	// ProjectAlias joins a project's earlier id to its present one.
	ProjectAlias Kind = "project.alias"
	// InputRejected is input that could not be read, or was past a limit.
	InputRejected Kind = "input.rejected"
	// ReplyCorrected says that a hook was given another reply than the one logged with it.
	ReplyCorrected Kind = "reply.corrected"
	// TextForgotten says that the text of Facts.Erasure.Scope was erased.
	TextForgotten Kind = "text.forgotten"
)

// BeforeAction reports whether the kind announces a tool call that can still be refused.
func (k Kind) BeforeAction() bool {
	return k == ToolBefore || k == ShellBefore || k == MCPBefore || k == ReadBefore
}

// AfterAction reports whether the kind is the result of a tool call, good or bad.
func (k Kind) AfterAction() bool {
	return k == ToolAfter || k == ShellAfter || k == MCPAfter || k == EditAfter || k == ToolFailure
}
