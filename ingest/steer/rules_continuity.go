package steer

import "github.com/harness/harness/schema"

// continuityRules are the rules that tell a session what others did.
var continuityRules = []Rule{
	{
		ID: handoffRule, On: promptOrResult, Judge: tellHandoff,
		Summary: "Tells a session its branch and the work it takes over, and again after compaction or a resume.",
	},
	{
		ID: "neighbours", On: kinds(schema.SessionStart), Judge: tellNeighbours,
		Summary: "Tells a new session who else is at work in the project, and on which files.",
	},
	{
		ID: "memory", On: promptOrResult, Judge: tellMemory,
		Summary: "Gives a session the best memories within memory.maxChars, and says whether it may add its own.",
	},
	{
		ID: stagnationRule, On: promptOrResult, Judge: tellStagnation,
		Summary: "Tells a session once that it is repeating a failure, undoing its own edits, or making no progress.",
	},
	{
		ID: remoteEditRule, On: kinds(schema.ToolBefore, schema.EditAfter), Judge: tellRemoteEdit,
		Summary: "Tells a session once that a live session on another machine is editing the same file.",
	},
	{
		ID: offloadRule, Switch: "results.offload", On: schema.Kind.AfterAction, Judge: offload,
		Summary: "Replaces a large result with its two ends and a reference to the whole.",
	},
}

func promptOrResult(kind schema.Kind) bool {
	return kind == schema.SessionStart || kind == schema.PromptSubmit || kind.AfterAction()
}
