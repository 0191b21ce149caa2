package claude

import (
	"cmp"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// stream reads the output of `claude -p --output-format stream-json --verbose`.
type stream struct {
	conversation
	state provider.StreamState
	// cause is what the last error of this turn comes to, as a Lifecycle.Cause.
	cause string
	// agents are the running subagents, which the stream calls tasks, as it does background commands.
	agents map[string]*schema.Agent
}

// State implements provider.Stream.
func (s *stream) State() provider.StreamState { return s.state }

// Read implements provider.Records.
func (s *stream) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	line := parseRecord(text)
	remember(&s.session, line.session)
	remember(&s.dir, line.cwd)
	s.state.NoteSession(s.session)
	r := provider.Report{Provider: schema.Claude, Session: s.session, Time: line.time.Time(), Dir: s.dir}
	if id := line.agent.Word(); id != "" {
		r.Facts.Agent = &schema.Agent{ID: id, Type: line.agentType.Word()}
	}
	switch line.kind.Str() {
	case "system":
		return s.system(reports, r, &line), nil
	case "assistant":
		return s.assistant(reports, &r, &line)
	case "user":
		reports, prompt := s.readResults(reports, &r, &line)
		return readPrompt(reports, r, &line, prompt), nil
	case "rate_limit_event":
		return append(reports, keyedBy(&line, s.limit(r, line.whole.Get("rate_limit_info")))), nil
	case "result":
		return s.result(reports, r, &line)
	case "stream_event", "tool_progress", "tool_use_summary", "control_request", "control_response", "keep_alive", "auth_status":
		return reports, nil
	}
	return append(reports, adapterkit.Unknown(r, line.kind.Word(), line.whole)), nil
}

func (s *stream) system(reports []provider.Report, r provider.Report, line *record) []provider.Report {
	switch line.subtype.Str() {
	case "init":
		s.state.Initialised, s.state.Model = true, line.whole.Get("model").Word()
		// No key is not yet a subscription: the account may be a cloud vendor's.
		if source := line.whole.Get("apiKeySource").Str(); source != "" && source != "none" && source != "oauth" {
			s.state.Billing = schema.BillingAPIKey
		}
		r.Facts.Model = s.state.Model
		reports = append(reports, adapterkit.Started(r, ""))
		if s.state.Billing != "" {
			reports = append(reports, keyedBy(line, adapterkit.WithBilling(r, s.state.Billing)))
		}
	case "compact_boundary":
		r.Kind, r.Facts.Lifecycle = schema.CompactAfter, &schema.Lifecycle{Cause: line.whole.Get("compact_metadata", "trigger").Word()}
		return append(reports, keyedBy(line, r))
	case "task_started":
		if kind := line.agentType.Word(); kind != "" {
			r.Facts.Agent = &schema.Agent{ID: line.whole.Get("task_id").Word(), Type: kind}
			s.agents[r.Facts.Agent.ID] = r.Facts.Agent
			return append(reports, adapterkit.Started(r, ""))
		}
	case "task_notification":
		r.Facts.Agent = s.agents[line.whole.Get("task_id").Str()]
		if r.Facts.Agent != nil {
			delete(s.agents, r.Facts.Agent.ID)
			return append(reports, keyedBy(line, adapterkit.Stopped(r, line.whole.Get("summary").Str())))
		}
	}
	return reports
}

// assistant reads a message, whose count of output is only the opening one: the result has the rest.
func (s *stream) assistant(reports []provider.Report, r *provider.Report, line *record) ([]provider.Report, error) {
	m := parseMessage(line.message)
	if cause := line.failure.Word(); cause != "" {
		s.cause = failureCause(cause)
	}
	if m.synthetic() {
		return reports, nil
	}
	var err error
	if id := requestID(line, &m); m.usage.IsObject() && !s.repeats(id, m.usage) {
		var usage schema.Usage
		usage, err = readUsage(id, m.usage)
		switch {
		case err != nil || usage.Tokens == (schema.Tokens{}):
		case line.request.Str() != "":
			reports, err = appendAdvice(append(reports, r.WithUsage(m.model.Word(), usage)), r, id, m.usage)
		default:
			// Without the request's id this would not merge with the transcript's report of it.
			reports = append(reports, r.WithTotals(schema.Total{Model: m.model.Word(), Part: id, Requests: 1, Tokens: usage.Tokens}))
		}
	}
	reports, _, _ = s.readCalls(reports, r, m.content)
	return reports, err
}

func (s *stream) limit(r provider.Report, info adapterkit.JSON) provider.Report {
	window := planWindow(info.Get("rateLimitType").Word(), info.Get("resetsAt"))
	window.UsedPercent = adapterkit.UsedPercent(info.Get("utilization"), 1)
	window.Exhausted = info.Get("status").Str() == "rejected"
	if window.Exhausted && !info.Get("isUsingOverage").True() {
		s.cause = schema.CauseQuota
	}
	s.state.Billing = cmp.Or(s.state.Billing, schema.BillingSubscription)
	return adapterkit.WithBilling(r, s.state.Billing, window)
}

func (s *stream) result(reports []provider.Report, r provider.Report, line *record) ([]provider.Report, error) {
	totals, err := resultTotals(line.whole)
	if err == nil && len(totals) > 0 {
		reports = append(reports, r.WithTotals(totals...))
	}
	text, subtype := line.whole.Get("result").Str(), line.subtype.Word()
	// An API error has the subtype of a success.
	if line.whole.Get("is_error").True() || (subtype != "success" && subtype != "") {
		message := cmp.Or(text, adapterkit.JoinStrings(line.whole.Get("errors").Result()), line.failure.Str(), subtype)
		s.state.Fail(message, s.cause == schema.CauseQuota)
		r = adapterkit.Failed(r, cmp.Or(s.cause, "error"), message)
	} else {
		s.state.Succeed(text)
		r = adapterkit.Stopped(r, text)
	}
	s.cause = ""
	return append(reports, keyedBy(line, r)), err
}

// resultTotals reads the running total, and what it stood at before this turn if the client tells.
func resultTotals(result adapterkit.JSON) ([]schema.Total, error) {
	totals, err := readTotals(result.Get("modelUsage"))
	turn := result.Get("model_usage_since_last_result")
	if err != nil || turn == "" {
		return totals, err
	}
	recent, err := readTotals(turn)
	for i := range totals {
		before := totals[i].Tokens
		if at := totalOf(recent, totals[i].Model); at >= 0 {
			before = before.Beyond(recent[at].Tokens)
		}
		totals[i].Before = &before
	}
	return totals, err
}
