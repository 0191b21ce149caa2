// Package codex is the adapter for Codex CLI.
package codex

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/dialect"
	"github.com/harness/harness/schema"
)

// Hooks is Codex's dialect of hooks.
type Hooks struct{}

// hookEvent is the table of hook events. None has CanAsk: Codex answers an ask by running the tool.
func hookEvent(name string) dialect.Event {
	switch name {
	case "SessionStart":
		return dialect.Event{Kind: schema.SessionStart, Can: schema.CanContext, Read: dialect.Start}
	case "SessionEnd":
		return dialect.Event{Kind: schema.SessionEnd, Read: dialect.Cause("reason")}
	case "UserPromptSubmit":
		return dialect.Event{Kind: schema.PromptSubmit, Can: schema.CanDeny | schema.CanContext, Read: hookPrompt}
	case "PreToolUse":
		return dialect.Event{Kind: schema.ToolBefore, Can: schema.CanDeny | schema.CanContext, Read: hookCall}
	case "PostToolUse":
		return dialect.Event{Kind: schema.ToolAfter, Can: schema.CanContext | schema.CanRewriteOutput, Read: hookResult}
	case "PermissionRequest":
		return dialect.Event{Kind: schema.PermissionWait, Read: hookPermission}
	case "Stop":
		return dialect.Event{Kind: schema.Stop, Can: schema.CanContinue, Read: dialect.Stop}
	case "Interrupt":
		return dialect.Event{Kind: schema.TurnInterrupted}
	case "SubagentStart":
		return dialect.Event{Kind: schema.SubagentStart, Read: dialect.SubagentStart}
	case "SubagentStop":
		return dialect.Event{Kind: schema.SubagentStop, Can: schema.CanContinue, Read: hookSubagentStop}
	case "PreCompact":
		return dialect.Event{Kind: schema.CompactBefore, Read: dialect.Cause("trigger")}
	case "PostCompact":
		return dialect.Event{Kind: schema.CompactAfter, Read: dialect.Cause("trigger")}
	}
	return dialect.Event{}
}

// Parse implements provider.Hooks. For a shell command's result it reads the end of the rollout.
func (Hooks) Parse(payload []byte, _ func(string) string) ([]provider.Report, error) {
	p, event, err := dialect.Read(payload)
	if err != nil {
		return nil, err
	}
	r := dialect.Begin(schema.Codex, p, event)
	r.Facts.Turn = p.Word("turn_id")
	dialect.Subagent(p, &r)
	p.Skip("tool_target_is_remote")
	hookEvent(event).Finish(p, &r)
	return []provider.Report{r}, nil
}

// hookPrompt counts what a subagent is told as written by a machine: its parent wrote it.
func hookPrompt(p *dialect.Payload, r *provider.Report) {
	dialect.Prompt(r, p.Text("prompt"), r.Facts.Agent != nil)
}

func hookCall(p *dialect.Payload, r *provider.Report) {
	toolCall(r, p.Word("tool_name"), p.Word("tool_use_id"), p.Take("tool_input"))
}

func hookResult(p *dialect.Payload, r *provider.Report) {
	name, id, result := p.Word("tool_name"), p.Word("tool_use_id"), p.Take("tool_response")
	var exit *int
	if toolClass(name) == schema.ToolShell {
		exit = exitInRollout(r.Transcript, id)
	}
	failed := result.IsObject() && result.Get("isError").Bool()
	toolResult(r, name, id, p.Take("tool_input"), dialect.Flatten(result), failed, exit)
}

func hookPermission(p *dialect.Payload, r *provider.Report) {
	hookCall(p, r)
	dialect.Waiting(r)
}

// hookSubagentStop points at the subagent's own rollout, which holds its usage.
func hookSubagentStop(p *dialect.Payload, r *provider.Report) {
	dialect.Stop(p, r)
	if rollout := p.Text("agent_transcript_path"); rollout != "" {
		r.Transcript = rollout
	}
}

// Render implements provider.Hooks.
func (Hooks) Render(payload []byte, reply provider.Reply) []byte {
	p, event, err := dialect.Read(payload)
	if err != nil {
		return []byte(dialect.NoObjection)
	}
	switch reply = dialect.Allowed(reply, hookEvent(event).Can); {
	case event == "PreToolUse" && reply.Verdict.Refuses():
		return dialect.Encode(dialect.Permission(event, reply))
	case reply.Verdict == schema.RewriteOutput:
		return dialect.Encode(dialect.Withhold(dialect.Flatten(p.Take("tool_response")), reply))
	}
	return dialect.Encode(dialect.Common(event, reply))
}
