package main

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// claudeReader follows one Claude Code transcript.
type claudeReader struct {
	*session
	dir string
	// answer is the model's latest text, until a tool call or a stop follows it.
	answer string
	calls  map[string]hook
}

func (s *session) readClaude(records []gjson.Result) {
	r := claudeReader{session: s, calls: map[string]hook{}}
	for _, record := range records {
		if record.Get("cwd").Str == "" || record.Get("isSidechain").Bool() {
			continue
		}
		r.dir = record.Get("cwd").Str
		if len(s.steps) == 0 {
			s.add(hook{Event: "SessionStart", Dir: r.dir, Source: "startup"})
		}
		switch record.Get("type").Str {
		case "user":
			r.user(record)
		case "assistant":
			r.assistant(record)
		}
	}
	r.stop()
	s.add(hook{Event: "SessionEnd", Dir: r.dir, Reason: "prompt_input_exit"})
}

func (r *claudeReader) stop() {
	if r.answer != "" {
		r.add(hook{Event: "Stop", Dir: r.dir, Answer: r.answer})
	}
	r.answer = ""
}

func (r *claudeReader) user(record gjson.Result) {
	content := record.Get("message.content")
	results := content.Get(`#(type=="tool_result")#`).Array()
	for _, block := range results {
		r.result(block, record.Get("toolUseResult"))
	}
	prompt := textOf(content)
	if len(results) > 0 || prompt == "" || record.Get("isMeta").Bool() || record.Get("isCompactSummary").Bool() {
		return
	}
	if strings.HasPrefix(prompt, "[Request interrupted") {
		r.answer = "" // An interrupted turn has no stop.
		return
	}
	r.stop()
	switch {
	case strings.HasPrefix(prompt, "<command-name>/clear<") && len(r.steps) == 1:
		r.steps[0].hook.Source = "clear"
	case strings.HasPrefix(prompt, "<command-"), strings.HasPrefix(prompt, "<local-command-"), strings.HasPrefix(prompt, "<bash-"):
		// These are the client's own records of what it did without the model.
	default:
		r.add(hook{Event: "UserPromptSubmit", Dir: r.dir, Prompt: prompt})
	}
}

func (r *claudeReader) assistant(record gjson.Result) {
	content := record.Get("message.content")
	if record.Get("isApiErrorMessage").Bool() {
		r.answer = ""
		r.add(hook{Event: "StopFailure", Dir: r.dir, Error: cmp.Or(record.Get("error").Str, "unknown"), Answer: textOf(content)})
		return
	}
	for _, block := range content.Array() {
		id := block.Get("id").Str
		switch kind := block.Get("type").Str; {
		case kind == "text":
			r.answer = block.Get("text").Str
		case kind == "tool_use" && r.calls[id].Call == "":
			r.answer = ""
			r.calls[id] = hook{Event: "PreToolUse", Dir: r.dir, Tool: block.Get("name").Str, Call: id, Input: raw(block.Get("input"))}
			r.add(r.calls[id])
		}
	}
}

func (r *claudeReader) result(block, structured gjson.Result) {
	h, found := r.calls[block.Get("tool_use_id").Str]
	if !found {
		return
	}
	h.Dir = r.dir
	if block.Get("is_error").Bool() {
		h.Event, h.Error = "PostToolUseFailure", textOf(block.Get("content"))
		r.add(h)
		return
	}
	h.Event, h.Response = "PostToolUse", raw(block.Get("content"))
	if structured.Exists() {
		h.Response = raw(structured)
	}
	done, input := r.add(h), gjson.ParseBytes(h.Input)
	switch path := input.Get("file_path").Str; h.Tool {
	case "Write":
		done.edits = []edit{{path: path, whole: true, text: input.Get("content").Str}}
	case "Edit":
		done.edits = []edit{{
			path: path, original: structured.Get("originalFile").Str, old: input.Get("old_string").Str, text: input.Get("new_string").Str,
		}}
	}
}

func raw(value gjson.Result) json.RawMessage { return json.RawMessage(value.Raw) }

// textOf returns a string, or the texts of a list of content blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}
