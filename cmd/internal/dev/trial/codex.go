package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// codexReader follows one Codex rollout.
type codexReader struct {
	*session
	dir   string
	calls map[string]codexCall
	// running holds the commands that outlasted their call, by the number under which the model polls them.
	running map[string]codexCall
}

// codexCall is a call that awaits its result, with the output that it has given so far.
type codexCall struct {
	hook   hook
	output string
}

var (
	codexExit    = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) (-?\d+)`)
	codexRunning = regexp.MustCompile(`(?m)^Process running with session ID (\d+)`)
	patchedFile  = regexp.MustCompile(`(?m)^\*\*\* (?:Add|Update) File: (.+)$`)
)

func (s *session) readCodex(records []gjson.Result) {
	r := codexReader{session: s, calls: map[string]codexCall{}, running: map[string]codexCall{}}
	for _, record := range records {
		payload := record.Get("payload")
		if record.Get("type").Str == "session_meta" && len(s.steps) == 0 {
			r.dir = payload.Get("cwd").Str
			s.add(hook{Event: "SessionStart", Dir: r.dir, Source: "startup"})
		}
		switch payload.Get("type").Str {
		case "user_message":
			s.add(hook{Event: "UserPromptSubmit", Dir: r.dir, Prompt: payload.Get("message").Str})
		case "task_complete":
			s.add(hook{Event: "Stop", Dir: r.dir, Answer: payload.Get("last_agent_message").Str})
		case "turn_aborted":
			s.add(hook{Event: "Interrupt", Dir: r.dir})
		case "function_call", "custom_tool_call":
			r.call(payload)
		case "function_call_output", "custom_tool_call_output":
			r.result(payload.Get("call_id").Str, textOf(payload.Get("output")))
		}
	}
	s.add(hook{Event: "SessionEnd", Dir: r.dir, Reason: "other"})
}

func (r *codexReader) call(payload gjson.Result) {
	arguments := gjson.Parse(payload.Get("arguments").Str)
	h := hook{Event: "PreToolUse", Dir: r.dir, Tool: payload.Get("name").Str, Call: payload.Get("call_id").Str}
	switch h.Tool {
	case "write_stdin":
		// Polling has no hook of its own. The command's result is reported when it ends.
		if call, found := r.running[arguments.Get("session_id").String()]; found {
			r.calls[h.Call] = call
		}
		return
	case "exec_command":
		h.Tool, h.Input = "Bash", commandInput(raw(arguments.Get("cmd")))
	case "shell", "shell_command":
		h.Tool, h.Input = "Bash", commandInput(raw(arguments.Get("command")))
	case "apply_patch":
		h.Input = commandInput(raw(payload.Get("input")))
	default:
		if gjson.Valid(arguments.Raw) {
			h.Input = raw(arguments)
		}
	}
	if dir := arguments.Get("workdir").Str; filepath.IsAbs(dir) {
		h.Dir = dir
	}
	r.calls[h.Call] = codexCall{hook: h}
	r.add(h)
}

func commandInput(command json.RawMessage) json.RawMessage {
	if !json.Valid(command) {
		return nil
	}
	return json.RawMessage(`{"command":` + string(command) + `}`)
}

func (r *codexReader) result(id, wrapped string) {
	call, found := r.calls[id]
	if !found {
		return
	}
	delete(r.calls, id)
	header, output, hasHeader := strings.Cut(wrapped, "\nOutput:\n")
	if call.hook.Tool != "Bash" || !hasHeader {
		header, output = "", wrapped
	}
	call.output += output
	if match := codexRunning.FindStringSubmatch(header); match != nil {
		r.running[match[1]] = call
		return
	}
	if call.hook.Tool == "apply_patch" && !strings.Contains(output, "Success") {
		return // Codex fires no hook after a patch that did not apply.
	}
	call.hook.Event, call.hook.Response = "PostToolUse", quoted(call.output)
	done := r.add(call.hook)
	if match := codexExit.FindStringSubmatch(header); match != nil {
		code, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		done.exit = &code
	}
	if call.hook.Tool == "apply_patch" {
		patch := gjson.GetBytes(call.hook.Input, "command").Str
		for _, match := range patchedFile.FindAllStringSubmatch(patch, -1) {
			done.edits = append(done.edits, edit{path: match[1], text: patch})
		}
	}
}
