package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// stream reads the output of `codex exec --json`. It names neither the model nor
// the time, and its items' ids begin anew in each process, so they are no keys.
type stream struct {
	dir    string
	state  provider.StreamState
	answer string
	// open holds the ids of the items that have started and not completed.
	open map[string]bool
}

// State implements provider.Stream.
func (s *stream) State() provider.StreamState { return s.state }

// Read implements provider.Records.
func (s *stream) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	line := adapterkit.JSON(text)
	s.state.NoteSession(line.Get("thread_id").Word())
	r := provider.Report{Provider: schema.Codex, Session: cmp.Or(s.state.OtherSession, s.state.Session), Dir: s.dir}
	switch kind := line.Get("type").Word(); kind {
	case "thread.started":
		s.state.Initialised = true
		return append(reports, adapterkit.Started(r, "")), nil
	case "turn.started":
		s.answer = ""
		return reports, nil
	case "item.started", "item.updated", "item.completed":
		return s.item(reports, r, line.Get("item"), kind == "item.completed"), nil
	case "turn.completed":
		s.state.Succeed(s.answer)
		tokens, err := readTokens(line.Get("usage"))
		if err == nil && tokens != (schema.Tokens{}) {
			reports = append(reports, r.WithTotals(schema.Total{Tokens: tokens}))
		}
		return append(reports, adapterkit.Stopped(r, s.answer)), err
	case "turn.failed":
		message := line.Get("error", "message").Str()
		s.state.Fail(message, failureCause(message) == schema.CauseQuota)
		return append(reports, adapterkit.Failed(r, failureCause(message), message)), nil
	case "error":
		return append(reports, notice(r, line)), nil
	default:
		return append(reports, adapterkit.Unknown(r, kind, line)), nil
	}
}

// notice reports a warning, or an error that the client may yet recover from.
func notice(r provider.Report, item adapterkit.JSON) provider.Report {
	r.Facts.Native = "error"
	return adapterkit.WithText(r, schema.ClientNotice, item.Get("message").Str())
}

func (s *stream) item(reports []provider.Report, r provider.Report, item adapterkit.JSON, completed bool) []provider.Report {
	var output string
	switch kind := item.Get("type").Word(); kind {
	case "agent_message":
		s.answer = item.Get("text").Str()
		return append(reports, adapterkit.WithText(r, schema.ResponseAfter, s.answer))
	case "reasoning":
		return reports
	case "error":
		return append(reports, notice(r, item))
	case "todo_list":
		// Each change is a whole call. The item completes with the turn, changing nothing.
		if id := item.Get("id").Word(); completed && s.open[id] {
			return reports
		}
		s.open[item.Get("id").Word()] = true
		adapterkit.Call(&r, schema.ToolPlan, "update_plan", "")
		r.Text.Plan = adapterkit.ReadPlan(item.Get("items").Result(), "text")
		adapterkit.Result(&r, "", false, nil)
		return append(reports, r)
	case "command_execution":
		toolCall(&r, shellTool, "", unquoted(item.Get("command")))
		output = item.Get("aggregated_output").Str()
	case "file_change":
		adapterkit.Call(&r, schema.ToolWrite, "apply_patch", "")
		adapterkit.AddPaths(&r, item.Get("changes").Result().Get("#.path"))
	case "mcp_tool_call":
		toolCall(&r, mcpName(item), "", item.Get("arguments").Result())
		output = mcpOutput(item)
	case "web_search":
		toolCall(&r, kind, "", item.Get("query").Result())
	case "collab_tool_call":
		if item.Get("tool").Str() == "spawn_agent" && completed {
			for thread := range item.Get("receiver_thread_ids").Elements() {
				start := r
				start.Facts.Agent = &schema.Agent{ID: thread.Word()}
				reports = append(reports, adapterkit.Started(start, ""))
			}
		}
		toolCall(&r, item.Get("tool").Word(), "", item.Get("prompt").Result())
	default:
		return append(reports, adapterkit.Unknown(r, kind, item))
	}

	id := item.Get("id").Word()
	if !s.open[id] {
		s.open[id], reports = true, append(reports, r)
		r.Facts.Tool = new(*r.Facts.Tool)
	}
	if !completed {
		return reports
	}
	delete(s.open, id)
	status := item.Get("status").Str()
	adapterkit.Result(&r, output, status == "failed" || status == "declined", adapterkit.Exit(item.Get("exit_code").Result()))
	return append(reports, r)
}

// unquoted turns "bash -lc 'COMMAND'" back into the three words that the client quoted. Other commands stay as they are.
func unquoted(command adapterkit.JSON) gjson.Result {
	const longest = 64 << 10
	line := command.Str()
	wrapped := strings.Contains(line, "sh -lc ") || strings.Contains(line, "sh -c ")
	if len(line) > longest || !wrapped {
		return command.Result()
	}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		var literal string
		if err == nil {
			literal, err = expand.Literal(nil, word)
		}
		if err != nil {
			return command.Result()
		}
		words = append(words, literal)
	}
	list, err := json.Marshal(words)
	if err != nil || len(words) != 3 {
		return command.Result()
	}
	return gjson.ParseBytes(list)
}
