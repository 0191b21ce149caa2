package gemini

import (
	"cmp"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// stream reads the output of `gemini -o stream-json`.
type stream struct {
	dir, session string
	// process tells this process from others of the session, whose sums add to its own.
	process string
	state   provider.StreamState
	calls   adapterkit.Calls
	// answer is what the model has said since its last tool call.
	answer strings.Builder
	// problem is the last error that the client went on from.
	problem string
}

// State implements provider.Stream.
func (s *stream) State() provider.StreamState { return s.state }

// Read implements provider.Records.
func (s *stream) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	line := adapterkit.JSON(text)
	s.session = cmp.Or(line.Get("session_id").Word(), s.session)
	s.state.NoteSession(s.session)
	r := provider.Report{Provider: schema.Gemini, Session: s.session, Time: line.Get("timestamp").Time(), Dir: s.dir}
	switch kind := line.Get("type").Word(); kind {
	case "init":
		s.state.Initialised, s.state.Model = true, line.Get("model").Word()
		s.process = line.Get("timestamp").Word()
		r.Facts.Model = s.state.Model
		r = adapterkit.Started(r, "")
	case "message":
		if line.Get("role").Str() != "user" {
			s.answer.WriteString(line.Get("content").Str())
			return reports, nil
		}
		prompt(&r, withoutHookContext(line.Get("content").Str()))
	case "tool_use":
		s.answer.Reset()
		id, open := line.Get("tool_id").Word(), adapterkit.OpenCall{Name: line.Get("tool_name").Word(), Input: line.Get("parameters")}
		s.calls.Begin(id, open)
		toolCall(&r, open.Name, id, open.Input.Result())
	case "tool_result":
		id := line.Get("tool_id").Word()
		open, _ := s.calls.End(id)
		output := cmp.Or(line.Get("error", "message").Str(), line.Get("output").Str())
		toolResult(&r, cmp.Or(open.Name, "unknown"), id, open.Input.Result(), output, line.Get("status").Str() == "error")
	case "error":
		s.problem, r.Facts.Native = line.Get("message").Str(), kind
		r = adapterkit.WithText(r, schema.ClientNotice, s.problem)
	case "result":
		return s.result(reports, r, line)
	default:
		r = adapterkit.Unknown(r, kind, line)
	}
	return append(reports, r), nil
}

func (s *stream) result(reports []provider.Report, r provider.Report, line adapterkit.JSON) ([]provider.Report, error) {
	var n adapterkit.TokenCounter
	var totals []schema.Total
	add := func(model string, stats adapterkit.JSON) {
		input, output := n.Member(stats, "input_tokens"), n.Member(stats, "output_tokens")
		// Thoughts have no count of their own: they are what the total leaves over.
		t := schema.Tokens{CacheRead: n.Member(stats, "cached"), Reasoning: max(n.Member(stats, "total_tokens")-input-output, 0)}
		t.Input = max(input-t.CacheRead, 0)
		t.Output = output + t.Reasoning
		if t != (schema.Tokens{}) {
			totals = append(totals, schema.Total{Model: model, Part: cmp.Or(s.process, schema.ID(string(line))), Tokens: t})
		}
	}
	for model, stats := range line.Get("stats", "models").Members() {
		add(strings.Clone(model), stats)
	}
	if totals == nil {
		add("", line.Get("stats"))
	}
	if n.Err == nil && totals != nil {
		reports = append(reports, r.WithTotals(totals...))
	}

	if line.Get("status").Str() == "success" {
		s.state.Succeed(s.answer.String())
		return append(reports, adapterkit.Stopped(r, s.state.Answer)), n.Err
	}
	message := cmp.Or(line.Get("error", "message").Str(), s.problem, "the client reported an error")
	s.state.Fail(message, failureCause(message) == schema.CauseQuota)
	return append(reports, adapterkit.Failed(r, failureCause(message), message)), n.Err
}
