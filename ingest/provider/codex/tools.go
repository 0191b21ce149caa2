package codex

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// toolClass knows a tool by its name in hooks and by its names in rollouts, which differ.
func toolClass(name string) schema.ToolClass {
	switch name {
	case "Bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec":
		return schema.ToolShell
	case "apply_patch":
		return schema.ToolWrite
	case "view_image", "read_file":
		return schema.ToolRead
	case "grep_files", "list_dir":
		return schema.ToolSearch
	case "web_search":
		return schema.ToolWeb
	case "update_plan":
		return schema.ToolPlan
	}
	switch {
	case strings.HasPrefix(name, "mcp__"):
		return schema.ToolMCP
	case strings.HasSuffix(name, "spawn_agent"): // The namespace is glued on in front.
		return schema.ToolDelegate
	}
	return schema.ToolOther
}

// toolCall makes r the report of a tool call: kind, key, tool, paths and text.
// input is an object, a string that holds one, or a bare command or patch.
func toolCall(r *provider.Report, name, id string, input gjson.Result) {
	class := toolClass(name)
	adapterkit.Call(r, class, name, id)
	input = adapterkit.UnquoteObject(input)
	switch class {
	case schema.ToolShell:
		r.Text.Command = commandLine(argument(input, "command", "cmd"))
		// write_stdin, which types into a running command, fires no hook.
		r.Effects.OpenInput, r.Effects.PowerShell = true, adapterkit.OnWindows(r.Dir)
		if input.IsObject() {
			adapterkit.SetDir(r, input.Get("workdir").Str)
		}
	case schema.ToolWrite:
		adapterkit.Patch(r, argument(input, "command", "input", "patch").Str)
	case schema.ToolRead:
		adapterkit.AddPaths(r, adapterkit.First(input, "path", "file_path"))
	case schema.ToolSearch:
		adapterkit.AddPaths(r, adapterkit.First(input, "path", "dir_path"))
		r.Text.Input = input.Raw
	case schema.ToolDelegate:
		r.Facts.Tool.Spawn = &schema.Spawn{
			Type:   adapterkit.Word(input.Get("agent_type")),
			Model:  adapterkit.Word(input.Get("model")),
			Effort: adapterkit.Word(input.Get("reasoning_effort")),
		}
		r.Text.Input = input.Get("message").Str
	case schema.ToolMCP, schema.ToolOther:
		r.Text.Input = input.String()
		adapterkit.UnknownTool(r, input)
	default:
		r.Text.Input = input.String()
	}
}

// toolResult makes r the result of a tool call. exit is nil when it is not known.
func toolResult(r *provider.Report, name, id string, input gjson.Result, output string, failed bool, exit *int) {
	toolCall(r, name, id, input)
	switch r.Facts.Tool.Class {
	case schema.ToolPlan:
		r.Text.Plan = adapterkit.ReadPlan(adapterkit.UnquoteObject(input).Get("plan"), "step")
	case schema.ToolShell:
		failed = failed || (exit == nil && neverRan(output))
	case schema.ToolWrite:
		_, wrapped, _ := commandOutput(output)
		code := cmp.Or(wrapped, adapterkit.ExitAfter(output, "Exit code: "))
		failed = failed || neverRan(output) || (code != nil && *code != 0)
		r.Edits = edits.FromPatch(argument(adapterkit.UnquoteObject(input), "command", "input", "patch").Str)
	}
	adapterkit.Result(r, output, failed, exit)
}

func argument(input gjson.Result, names ...string) gjson.Result {
	if input.IsObject() {
		return adapterkit.First(input, names...)
	}
	return input
}

// commandLine gives a command as the model wrote it, without the shell that the client wraps round it.
func commandLine(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	words := command.Array()
	if len(words) == 3 && strings.HasSuffix(path.Base(words[0].Str), "sh") && (words[1].Str == "-lc" || words[1].Str == "-c") {
		return words[2].Str
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word.Str, syntax.LangBash); err != nil {
			quoted[i] = word.Raw
		}
	}
	return strings.Join(quoted, " ")
}

// failureCause maps the message of a failed turn to a Lifecycle.Cause.
func failureCause(message string) string {
	if strings.Contains(message, "hit your usage limit") || strings.HasPrefix(message, "Quota exceeded") {
		return schema.CauseQuota
	}
	return "error"
}
