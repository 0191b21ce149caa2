package cursor

import (
	"cmp"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// stream reads the output of `cursor-agent --print --output-format stream-json`.
type stream struct {
	dir, session string
	state        provider.StreamState
	calls        adapterkit.Calls
}

// State implements provider.Stream.
func (s *stream) State() provider.StreamState { return s.state }

// Read implements provider.Records.
func (s *stream) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	line := adapterkit.JSON(text)
	s.session, s.dir = cmp.Or(line.Get("session_id").Word(), s.session), cmp.Or(line.Get("cwd").Str(), s.dir)
	s.state.NoteSession(s.session)
	r := provider.Report{Provider: schema.Cursor, Session: s.session, Time: line.Get("timestamp_ms").Time(), Dir: s.dir}
	switch kind := line.Get("type").Word(); kind {
	case "system":
		if line.Get("subtype").Str() != "init" {
			return reports, nil
		}
		s.state.Initialised, s.state.Model = true, line.Get("model").Word()
		r.Facts.Model = s.state.Model
		r = adapterkit.Started(r, "")
	case "user":
		prompt(&r, messageText(line))
	case "assistant", "thinking":
		// The result repeats the text.
		return reports, nil
	case "tool_call":
		s.call(&r, line)
	case "result":
		return s.result(reports, r, line)
	default:
		r = adapterkit.Unknown(r, kind, line)
	}
	return append(reports, r), nil
}

// call reads an object whose one member that matters is named after the tool.
func (s *stream) call(r *provider.Report, line adapterkit.JSON) {
	id := line.Get("call_id").Word()
	open, _ := s.calls.End(id)
	var result adapterkit.JSON
	for name, call := range line.Get("tool_call").Members() {
		if strings.HasSuffix(name, "ToolCall") || name == "function" {
			open.Name, result = cmp.Or(call.Get("name").Word(), strings.Clone(name)), call.Get("result")
			open.Input = cmp.Or(call.Get("args"), call.Get("arguments"), open.Input)
		}
	}
	open.Name = cmp.Or(open.Name, "unknown")
	if line.Get("subtype").Str() != "completed" {
		s.calls.Begin(id, open)
		toolCall(r, open.Name, id, open.Input.Result())
		return
	}
	failure := cmp.Or(result.Get("failure"), result.Get("error"), result.Get("rejected"))
	toolResult(r, open.Name, id, open.Input.Result(), cmp.Or(failure, result.Get("success"), result).Result(), failure != "")
}

func (s *stream) result(reports []provider.Report, r provider.Report, line adapterkit.JSON) ([]provider.Report, error) {
	var n adapterkit.TokenCounter
	usage := line.Get("usage")
	tokens := schema.Tokens{
		Input: n.Member(usage, "inputTokens"), Output: n.Member(usage, "outputTokens"),
		CacheRead: n.Member(usage, "cacheReadTokens"), CacheWrite: n.Member(usage, "cacheWriteTokens"),
	}
	if n.Err == nil && tokens != (schema.Tokens{}) {
		// The stop hook reports the same turn, under an id that the stream lacks.
		part := cmp.Or(line.Get("request_id").Word(), schema.ID(string(line)))
		reports = append(reports, r.WithTotals(schema.Total{Part: part, Requests: 1, Tokens: tokens}))
	}
	text := line.Get("result").Str()
	if line.Get("is_error").True() {
		s.state.Fail(text, false)
		return append(reports, adapterkit.Failed(r, "error", text)), n.Err
	}
	s.state.Succeed(text)
	return append(reports, adapterkit.Stopped(r, text)), n.Err
}
