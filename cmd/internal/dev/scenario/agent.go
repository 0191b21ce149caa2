package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// agentCommand sends what a real Claude Code, Codex or Gemini CLI would:
//
//	start [SOURCE]   prompt TEXT   stop [ANSWER]   again [ANSWER] (a stop after a refused one)   end [REASON]
//	shell COMMAND (before)         ran COMMAND EXIT OUTPUT (after)
//	read PATH (before)             write PATH [CONTENT] (before)
//	wrote PATH CONTENT (writes the file, then tells of it)
//
// In CONTENT, OUTPUT and ANSWER, \n is a newline. Codex's hooks carry no exit code.
func agentCommand(ts *testscript.TestScript, _ bool, args []string) {
	needArgs(ts, args, 3, "agent PROVIDER SESSION ACTION [ARG...]")
	provider, action := args[0], args[2]
	arg := func(i int) string { return append(args[3:], "", "", "")[i] }
	text := func(i int) string { return strings.ReplaceAll(arg(i), `\n`, "\n") }
	event := func(name, geminiName string) payload {
		if provider == "gemini" {
			name = geminiName
		}
		return payload{"hook_event_name": name}
	}
	before := event("PreToolUse", "BeforeTool")
	after := event("PostToolUse", "AfterTool")

	var p payload
	switch action {
	case "start":
		p = event("SessionStart", "SessionStart").with(payload{"source": append(args[3:], "startup")[0]})
	case "prompt":
		p = event("UserPromptSubmit", "BeforeAgent").with(payload{"prompt": text(0)})
	case "stop", "again":
		answer := map[bool]string{true: "prompt_response", false: "last_assistant_message"}[provider == "gemini"]
		p = event("Stop", "AfterAgent").with(payload{answer: text(0), "stop_hook_active": action == "again"})
	case "end":
		p = event("SessionEnd", "SessionEnd").with(payload{"reason": append(args[3:], "other")[0]})
	case "shell":
		p = before.with(shellCall(provider, arg(0)))
	case "ran":
		p = after.with(shellCall(provider, arg(0))).with(shellResult(provider, arg(1), text(2)))
	case "read":
		p = before.with(readCall(provider, ts.MkAbs(arg(0))))
	case "write":
		p = before.with(writeCall(provider, ts.MkAbs(arg(0)), text(1)))
	case "wrote":
		path := ts.MkAbs(arg(0))
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		ts.Check(os.WriteFile(path, []byte(text(1)), 0o600))
		p = after.with(writeCall(provider, path, text(1))).with(toolResult(provider, "Success"))
	default:
		ts.Fatalf("unknown action %q", action)
	}

	w := worldOf(ts)
	w.calls++
	p.with(payload{"session_id": args[1], "cwd": ts.MkAbs(".")})
	if provider == "gemini" {
		p["timestamp"] = time.Now().Add(time.Duration(w.ahead.Load())).UTC().Format(time.RFC3339Nano)
	} else if p["permission_mode"] = "default"; p["tool_name"] != nil {
		p["tool_use_id"] = fmt.Sprintf("call_%d", w.calls)
	}
	data, err := json.Marshal(p)
	ts.Check(err)
	sendHook(ts, provider, data)
}

type payload map[string]any

func (p payload) with(more payload) payload {
	maps.Copy(p, more)
	return p
}

func toolCall(name string, input payload) payload {
	return payload{"tool_name": name, "tool_input": input}
}

func shellCall(provider, command string) payload {
	if provider == "gemini" {
		return toolCall("run_shell_command", payload{"command": command})
	}
	return toolCall("Bash", payload{"command": command})
}

func readCall(provider, path string) payload {
	switch provider {
	case "gemini":
		return toolCall("read_file", payload{"file_path": path})
	case "codex":
		return shellCall(provider, "cat "+path)
	}
	return toolCall("Read", payload{"file_path": path})
}

func writeCall(provider, path, content string) payload {
	switch provider {
	case "gemini":
		return toolCall("write_file", payload{"file_path": path, "content": content})
	case "codex":
		lines := "+" + strings.ReplaceAll(content, "\n", "\n+")
		return toolCall("apply_patch", payload{"command": "*** Begin Patch\n*** Add File: " + path + "\n" + lines + "\n*** End Patch\n"})
	}
	return toolCall("Write", payload{"file_path": path, "content": content})
}

func toolResult(provider, output string) payload {
	switch provider {
	case "gemini":
		return payload{"tool_response": payload{"llmContent": output, "returnDisplay": output}}
	case "codex":
		return payload{"tool_response": output}
	}
	return payload{"tool_response": payload{"stdout": output, "stderr": "", "interrupted": false}}
}

func shellResult(provider, exit, output string) payload {
	switch {
	case provider == "gemini" && exit != "0":
		return toolResult(provider, "Output: "+output+"\nExit Code: "+exit)
	case provider == "claude" && exit != "0":
		return payload{"hook_event_name": "PostToolUseFailure", "error": "Exit code " + exit + "\n" + output}
	}
	return toolResult(provider, output)
}
