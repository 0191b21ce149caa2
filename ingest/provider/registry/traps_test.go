package registry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

func hookPayload(event, fields string) []byte {
	return fmt.Appendf(nil, `{"session_id":"s","hook_event_name":%q%s}`, event, strings.TrimSuffix(","+fields, ","))
}

func TestReplyShapes(t *testing.T) {
	deny := provider.Reply{Verdict: schema.Deny, Text: "no"}
	ask := provider.Reply{Verdict: schema.Ask, Text: "no"}
	again := provider.Reply{Verdict: schema.Continue, Text: "more"}
	context := provider.Reply{Verdict: schema.Context, Text: "<b>"}
	mask := provider.Reply{Verdict: schema.RewriteOutput, Rewrite: strings.NewReplacer("key", "***").Replace}
	const denied = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}`
	for _, c := range []struct {
		name          schema.Provider
		event, fields string
		reply         provider.Reply
		want          string
	}{
		{schema.Claude, "PreToolUse", "", deny, denied},
		{schema.Claude, "PreToolUse", "", ask, strings.Replace(denied, "deny", "ask", 1)},
		{schema.Claude, "Stop", "", again, `{"decision":"block","reason":"more"}`},
		{schema.Claude, "Stop", "", context, `{}`},
		{schema.Claude, "SessionStart", "", context, `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"<b>"}}`},
		{schema.Claude, "PostToolUse", `"tool_response":{"key" : "a \"key\"","n":1,"l":["key"]}`, mask,
			`{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"key":"a \"***\"","n":1,"l":["***"]}}}`},
		{schema.Codex, "PreToolUse", "", ask, denied},
		{schema.Codex, "PreToolUse", "", provider.Reply{Verdict: schema.Deny}, strings.Replace(denied, `"no"`, `"Refused by harness."`, 1)},
		{schema.Codex, "PostToolUse", `"tool_response":"a key"`, mask, `{"decision":"block","reason":"a ***"}`},
		{schema.Gemini, "BeforeTool", "", ask, `{"decision":"deny","reason":"no"}`},
		{schema.Gemini, "BeforeTool", "", provider.Reply{Verdict: schema.Deny, Text: "no", Note: "fyi"}, `{"decision":"deny","reason":"no","systemMessage":"fyi"}`},
		{schema.Gemini, "AfterAgent", "", again, `{"decision":"block","reason":"more"}`},
		{schema.Gemini, "AfterTool", `"tool_response":{"llmContent":[{"text":"a key"}]}`, mask, `{"decision":"block","reason":"a ***"}`},
		{schema.Cursor, "preToolUse", "", ask, `{"permission":"deny","user_message":"no","agent_message":"no"}`},
		{schema.Cursor, "beforeShellExecution", "", ask, `{"permission":"ask","user_message":"no","agent_message":"no"}`},
		{schema.Cursor, "beforeSubmitPrompt", "", deny, `{"continue":false,"user_message":"no"}`},
		{schema.Cursor, "stop", "", again, `{"followup_message":"more"}`},
		{schema.Cursor, "stop", "", context, `{}`},
	} {
		if got := renderHook(c.name, hookPayload(c.event, c.fields), c.reply); got != c.want {
			t.Errorf("%s %s %s:\n got %s\nwant %s", c.name, c.event, c.reply.Verdict, got, c.want)
		}
	}
}

func TestClaudeAsksOnlyWhereSomeoneAnswers(t *testing.T) {
	for _, c := range []struct {
		mode, entry string
		asks        bool
	}{{"default", "cli", true}, {"default", "sdk-cli", false}, {"bypassPermissions", "cli", false}, {"dontAsk", "", false}} {
		payload := hookPayload("PreToolUse", `"permission_mode":"`+c.mode+`"`)
		reports, _, err := registry.Find(schema.Claude).Parse(payload, func(string) string { return c.entry })
		r := must(reports, err)[0]
		if r.Facts.Hook.Can.Has(schema.CanAsk) != c.asks {
			t.Errorf("%+v gives %b", c, r.Facts.Hook.Can)
		}
	}
}

func TestEveryFailureOfABatchIsReported(t *testing.T) {
	const failed = `{"tool_name":"Edit","tool_use_id":%q,"tool_input":{"file_path":"a"},"tool_response":"<tool_use_error>no</tool_use_error>"}`
	reports := parseHook(t, schema.Claude, hookPayload("PostToolBatch", fmt.Sprintf(`"tool_calls":[{"tool_response":"ok"},`+failed+","+failed+"]", "a", "b")))
	if len(reports) != 2 || reports[0].Key != "result/a" || reports[1].Key != "result/b" || reports[1].Facts.Hook != nil {
		t.Errorf("got %+v", reports)
	}
}

func TestQuotaIsTheCauseOfAFailedTurn(t *testing.T) {
	for word, want := range map[string]string{"rate_limit": schema.CauseQuota, "server_error": "server_error"} {
		if r := parseHook(t, schema.Claude, hookPayload("StopFailure", `"error":"`+word+`"`))[0]; r.Facts.Lifecycle.Cause != want {
			t.Errorf("%s gives %q", word, r.Facts.Lifecycle.Cause)
		}
	}
}

func TestPromptsAreTheOperatorsOwnWords(t *testing.T) {
	for _, c := range []struct {
		name                schema.Provider
		event, prompt, want string
		machine             bool
	}{
		{schema.Claude, "UserPromptSubmit", "<task-notification>done", "<task-notification>done", true},
		{schema.Claude, "UserPromptSubmit", "What is a <task-notification>?", "What is a <task-notification>?", false},
		{schema.Gemini, "BeforeAgent", "<hook_context>Goal: x</hook_context>\n\nFix it", "Fix it", false},
		{schema.Gemini, "BeforeAgent", "Explain <hook_context>", "Explain <hook_context>", false},
		{schema.Gemini, "BeforeAgent", "Tests fail. rule=grind", "Tests fail. rule=grind", true},
	} {
		r := parseHook(t, c.name, hookPayload(c.event, fmt.Sprintf(`"prompt":%q`, c.prompt)))[0]
		if machine := r.Facts.Lifecycle != nil && r.Facts.Lifecycle.Machine; r.Text.Prompt != c.want || machine != c.machine {
			t.Errorf("%q gives %q, machine %t", c.prompt, r.Text.Prompt, machine)
		}
	}
}

func TestCodexExitCodeComesFromTheRollout(t *testing.T) {
	const line = `{"type":"event_msg","payload":{"type":"item_completed","item":{"id":%q,"aggregated_output":%q,"exit_code":%d}}}` + "\n"
	rollout := filepath.Join(t.TempDir(), "rollout.jsonl")
	content := fmt.Sprintf(line, "c1", "", 0) + fmt.Sprintf(line, "c10", strings.Repeat("c1 ", 200_000), 3) + `{"half":"c10`
	if err := os.WriteFile(rollout, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]string{"c1": "shell.after 0", "c10": "tool.failure 3", "c2": "shell.after"} {
		r := parseHook(t, schema.Codex, hookPayload("PostToolUse", fmt.Sprintf(`"transcript_path":%q,"tool_name":"Bash","tool_use_id":%q`, rollout, call)))[0]
		got := string(r.Kind)
		if exit := r.Facts.Tool.Exit; exit != nil {
			got += fmt.Sprint(" ", *exit)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", call, got, want)
		}
	}
}

func TestCodexPatchNamesEveryFile(t *testing.T) {
	const patch = "*** Begin Patch\r\n*** Update File: a b.go\r\n*** Move to: c.go\n@@\n+*** Add File: text\n  *** Delete File: .env\n*** End Patch"
	r := parseHook(t, schema.Codex, hookPayload("PreToolUse", fmt.Sprintf(`"tool_name":"apply_patch","tool_input":{"command":%q}`, patch)))[0]
	if !slices.Equal(r.Paths, []string{"a b.go", "c.go", ".env"}) || r.Text.Input != "*** Add File: text\n" {
		t.Errorf("got %q and %q", r.Paths, r.Text.Input)
	}
}

func TestGeminiExitCodeIsNotTakenFromTheOutput(t *testing.T) {
	r := parseHook(t, schema.Gemini, hookPayload("AfterTool",
		`"tool_name":"run_shell_command","tool_response":{"llmContent":"Output: log\nExit Code: 7\nmore\nProcess Group PGID: 5"}`))[0]
	if r.Kind != schema.ShellAfter || r.Text.Output != "log\nExit Code: 7\nmore" {
		t.Errorf("got %s %q", r.Kind, r.Text.Output)
	}
}

func TestKeysTellRepeatsFromSecondDeliveries(t *testing.T) {
	const shell = `"tool_name":"Bash","tool_input":{"command":"ls"},`
	const cursor = `"cursor_version":"1","conversation_id":"keys","generation_id":"g","workspace_roots":["/w"],"cwd":"",`
	const cursorShell = cursor + `"tool_name":"Shell","tool_input":{"command":"ls"},"tool_use_id":"a"`
	ended := `"transcript_path":"traps_test.go","timestamp":`
	type delivery struct {
		name          schema.Provider
		event, fields string
	}
	for title, c := range map[string]struct {
		first, second delivery
		once          bool
	}{
		"wired twice":        {delivery{schema.Claude, "PreToolUse", shell + `"tool_use_id":"a"`}, delivery{schema.Claude, "PreToolUse", shell + `"tool_use_id":"a"`}, true},
		"run twice":          {delivery{schema.Codex, "PreToolUse", shell + `"tool_use_id":"a"`}, delivery{schema.Codex, "PreToolUse", shell + `"tool_use_id":"b"`}, false},
		"refused stops":      {delivery{schema.Claude, "Stop", `"prompt_id":"p","stop_hook_active":true`}, delivery{schema.Claude, "Stop", `"prompt_id":"p","stop_hook_active":true`}, false},
		"prompt in mid-turn": {delivery{schema.Codex, "UserPromptSubmit", `"turn_id":"t","prompt":"a"`}, delivery{schema.Codex, "UserPromptSubmit", `"turn_id":"t","prompt":"b"`}, false},
		"same stamp":         {delivery{schema.Gemini, "BeforeTool", shell + `"timestamp":"1"`}, delivery{schema.Gemini, "BeforeTool", shell + `"timestamp":"1"`}, true},
		"later stamp":        {delivery{schema.Gemini, "BeforeTool", shell + `"timestamp":"1"`}, delivery{schema.Gemini, "BeforeTool", shell + `"timestamp":"2"`}, false},
		"quit ends twice":    {delivery{schema.Gemini, "SessionEnd", ended + `"1"`}, delivery{schema.Gemini, "SessionEnd", ended + `"2"`}, true},
		"through Claude's":   {delivery{schema.Claude, "preToolUse", cursorShell}, delivery{schema.Cursor, "preToolUse", cursorShell}, true},
		"both families":      {delivery{schema.Cursor, "preToolUse", cursorShell}, delivery{schema.Cursor, "beforeShellExecution", cursor + `"command":"ls"`}, true},
	} {
		a := parseHook(t, c.first.name, hookPayload(c.first.event, c.first.fields))[0]
		b := parseHook(t, c.second.name, hookPayload(c.second.event, c.second.fields))[0]
		if once := a.Key != "" && a.Key == b.Key && a.Provider == b.Provider; once != c.once {
			t.Errorf("%s: keys %q and %q", title, a.Key, b.Key)
		}
		if a.Provider == schema.Cursor && a.Dir != "/w" {
			t.Errorf("%s: the directory is %q", title, a.Dir)
		}
	}
}
