package codex

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// shellTool is what hooks call every tool that runs a command.
const shellTool = "Bash"

// item reads something that the model wrote or was shown.
func (t *rollout) item(reports []provider.Report, item adapterkit.JSON) []provider.Report {
	switch item.Get("type").Str() {
	case "message":
		return t.message(reports, item)
	case "reasoning":
		t.modelSpoke()
	case "function_call", "custom_tool_call":
		t.modelSpoke()
		name := item.Get("namespace").Word() + item.Get("name").Word()
		// A script's own calls each have an item, as they each have a hook.
		if name != "" && (name != "exec" || !t.itemised) {
			return t.call(reports, name, item.Get("call_id").Word(), cmp.Or(item.Get("arguments"), item.Get("input")))
		}
	case "web_search_call":
		// Opening a page, or looking within one, is not charged for.
		if action := item.Get("action", "type").Str(); (action == "search" || action == "") && item.Get("status").Str() != "failed" {
			t.meter.searches++
		}
	case "local_shell_call":
		t.modelSpoke()
		return t.call(reports, shellTool, item.Get("call_id").Word(), item.Get("action"))
	case "function_call_output", "custom_tool_call_output":
		return t.output(reports, item.Get("call_id").Word(), textOf(item.Get("output")))
	}
	return reports
}

func (t *rollout) call(reports []provider.Report, name, id string, input adapterkit.JSON) []provider.Report {
	if toolClass(name) == schema.ToolShell {
		name = shellTool
	}
	t.calls.Begin(id, adapterkit.OpenCall{Name: name, Input: input})
	r := t.report()
	toolCall(&r, name, id, input.Result())
	return append(reports, r)
}

// output reads a result as the model saw it, unless an item has already told it better.
func (t *rollout) output(reports []provider.Report, id, output string) []provider.Report {
	open, found := t.calls[id]
	if !found {
		return reports
	}
	var exit *int
	if open.Name == shellTool {
		var running bool
		output, exit, running = commandOutput(output)
		if running && t.itemised {
			return reports
		}
	}
	failed := strings.Contains(output[:min(len(output), 80)], "blocked by PreToolUse hook")
	delete(t.calls, id)
	r := t.report()
	toolResult(&r, open.Name, id, open.Input.Result(), output, failed, exit)
	return append(reports, r)
}

// commandOutput takes off what the client wraps round a command's output: JSON at first, and later a header.
func commandOutput(wrapped string) (output string, exit *int, running bool) {
	if fields := adapterkit.JSON(wrapped); fields.Get("metadata", "exit_code") != "" {
		return fields.Get("output").Str(), adapterkit.Exit(fields.Get("metadata", "exit_code").Result()), false
	}
	header, output, found := strings.Cut(wrapped, "\nOutput:\n")
	if !found {
		return wrapped, nil, false
	}
	for line := range strings.Lines(header) {
		exit = cmp.Or(exit, adapterkit.ExitAfter(line, "Process exited with code "), adapterkit.ExitAfter(line, "Exit code: "))
	}
	return output, exit, strings.Contains(header, "Process running")
}

// completed reads the client's own account of a prompt or a finished call.
func (t *rollout) completed(reports []provider.Report, item adapterkit.JSON) []provider.Report {
	id, status := item.Get("id").Word(), item.Get("status").Str()
	failed := status == "failed" || status == "declined"
	r := t.report()
	var output string
	var exit *int
	switch item.Get("type").Str() {
	case "UserMessage":
		return t.prompted(reports, textOf(item.Get("content")))
	case "CommandExecution":
		toolCall(&r, shellTool, id, gjson.Parse(`{"command":`+string(cmp.Or(item.Get("command"), `""`))+`}`))
		adapterkit.SetDir(&r, localPath(item.Get("cwd").Str()))
		output, exit = item.Get("aggregated_output").Str(), adapterkit.Exit(item.Get("exit_code").Result())
	case "FileChange":
		if _, reported := t.calls[id]; reported {
			return reports
		}
		adapterkit.Call(&r, schema.ToolWrite, "apply_patch", id)
		for path, change := range item.Get("changes").Members() {
			r.Paths, r.Text.Input = append(r.Paths, path), adapterkit.JoinLines(r.Text.Input, change.Get("content").Str())
		}
		output = adapterkit.JoinLines(item.Get("stdout").Str(), item.Get("stderr").Str())
	case "McpToolCall":
		toolCall(&r, mcpName(item), id, item.Get("arguments").Result())
		output = mcpOutput(item)
	default:
		return reports
	}
	if _, reported := t.calls.End(id); !reported {
		reports = append(reports, r)
		r.Facts.Tool = new(*r.Facts.Tool)
	}
	r.Edits = changedFiles(item.Get("changes"))
	adapterkit.Result(&r, output, failed, exit)
	return append(reports, r)
}

func mcpName(item adapterkit.JSON) string {
	return "mcp__" + item.Get("server").Word() + "__" + item.Get("tool").Word()
}

func mcpOutput(item adapterkit.JSON) string {
	return cmp.Or(item.Get("error", "message").Str(), textOf(item.Get("result", "content")))
}

// localPath turns a file URL into a path, and leaves a path as it is.
func localPath(location string) string {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Scheme != "file" {
		return location
	}
	if drive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive)
	}
	return parsed.Path
}
