package codex

import (
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// hookEvent is the table of hook events. None has CanAsk: Codex answers an ask by running the tool.
func hookEvent(name string) adapterkit.Event {
	switch name {
	case "SessionStart":
		return adapterkit.Event{Kind: schema.SessionStart, Can: schema.CanContext, Read: adapterkit.ReadStart}
	case "SessionEnd":
		return adapterkit.Event{Kind: schema.SessionEnd, Read: adapterkit.ReadCause("reason")}
	case "UserPromptSubmit":
		return adapterkit.Event{Kind: schema.PromptSubmit, Can: schema.CanDeny | schema.CanContext, Read: hookPrompt}
	case "PreToolUse":
		return adapterkit.Event{Kind: schema.ToolBefore, Can: schema.CanDeny | schema.CanContext, Read: hookCall}
	case "PostToolUse":
		return adapterkit.Event{Kind: schema.ToolAfter, Can: schema.CanContext | schema.CanRewriteOutput, Read: hookResult}
	case "PermissionRequest":
		return adapterkit.Event{Kind: schema.PermissionWait, Read: hookPermission}
	case "Stop":
		return adapterkit.Event{Kind: schema.Stop, Can: schema.CanContinue, Read: adapterkit.ReadStop}
	case "Interrupt":
		return adapterkit.Event{Kind: schema.TurnInterrupted}
	case "SubagentStart":
		return adapterkit.Event{Kind: schema.SubagentStart, Read: adapterkit.ReadSubagentStart}
	case "SubagentStop":
		return adapterkit.Event{Kind: schema.SubagentStop, Can: schema.CanContinue, Read: hookSubagentStop}
	case "PreCompact":
		return adapterkit.Event{Kind: schema.CompactBefore, Read: adapterkit.ReadCause("trigger")}
	case "PostCompact":
		return adapterkit.Event{Kind: schema.CompactAfter, Read: adapterkit.ReadCause("trigger")}
	}
	return adapterkit.Event{}
}

// parseHook is the adapter's Parse. For a shell command's result it reads the end of the rollout.
func parseHook(payload []byte, _ provider.Getenv) ([]provider.Report, provider.ReplyFunc, error) {
	p, event, err := adapterkit.ReadPayload(payload)
	if err != nil {
		return nil, nil, err
	}
	r := adapterkit.NewHookReport(schema.Codex, p, event)
	r.Facts.Turn = p.Word("turn_id")
	adapterkit.ReadSubagent(p, &r)
	p.Skip("tool_target_is_remote")
	hookEvent(event).Finish(p, &r)
	return []provider.Report{r}, replyTo(p, event), nil
}

func hookPrompt(p *adapterkit.Payload, r *provider.Report) {
	prompt(r, p.Text("prompt"))
}

func hookCall(p *adapterkit.Payload, r *provider.Report) {
	toolCall(r, p.Word("tool_name"), p.Word("tool_use_id"), p.Take("tool_input"))
	r.Maskable = r.Facts.Tool.Class != schema.ToolMCP && r.Facts.Tool.Class != schema.ToolOther
}

func hookResult(p *adapterkit.Payload, r *provider.Report) {
	name, id, result := p.Word("tool_name"), p.Word("tool_use_id"), p.Take("tool_response")
	var exit *int
	if toolClass(name) == schema.ToolShell {
		exit = exitInRollout(r.Transcript, id)
	}
	failed := result.IsObject() && result.Get("isError").Bool()
	toolResult(r, name, id, p.Take("tool_input"), adapterkit.Flatten(result), failed, exit)
}

func hookPermission(p *adapterkit.Payload, r *provider.Report) {
	hookCall(p, r)
	adapterkit.AwaitPermission(r)
}

// hookSubagentStop points at the subagent's own rollout, which holds its usage.
func hookSubagentStop(p *adapterkit.Payload, r *provider.Report) {
	adapterkit.ReadStop(p, r)
	if rollout := p.Text("agent_transcript_path"); rollout != "" {
		r.Transcript = rollout
	}
}

// scriptNotice goes with a replaced result of a call from a script, to which Codex throws it as an exception.
// The one reply that throws nothing, continue:false, hands the script the original.
const scriptNotice = "harness: the call itself ran, and the text above is its result, so do not repeat it. " +
	"Run the rest of the script. To let a script go on in such a case, catch the call's exception and use its text."

func replyTo(p *adapterkit.Payload, event string) provider.ReplyFunc {
	return func(reply provider.Reply) []byte {
		reply = adapterkit.Allowed(reply, hookEvent(event).Can)
		switch {
		case event == "PreToolUse" && reply.Verdict.Refuses():
			return adapterkit.Encode(adapterkit.PermissionAnswer(event, reply))
		case reply.Verdict == schema.RewriteOutput:
			if strings.HasPrefix(p.Word("tool_use_id"), "exec-") {
				reply.Text = adapterkit.JoinLines(reply.Text, scriptNotice)
			}
			return adapterkit.Encode(adapterkit.WithholdAnswer(adapterkit.Flatten(p.Take("tool_response")), reply))
		}
		return adapterkit.Encode(adapterkit.CommonAnswer(event, reply))
	}
}
