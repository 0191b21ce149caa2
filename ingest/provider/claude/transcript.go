package claude

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// sideCalls is the agent under which the client files its own requests, such as compaction.
const sideCalls = "model-calls"

// transcript reads a session's file, or one of its subagents'.
type transcript struct {
	conversation
	// file is the transcript's path, and start the directory that its session began in.
	file, start string
	// fileAgent and parentFile are the subagent and the session's own file that the path names.
	fileAgent, parentFile string
	branch, turn          string
	time                  schema.Time
	started               bool
	billing               schema.Billing
	// credential is evidence of billing that has not been reported yet.
	credential schema.Billing
	// agents maps ids to subagents; in old files, which give none, it maps every line of a sidechain.
	agents       map[string]*schema.Agent
	unknownTypes adapterkit.UnknownTypes
	// sideModels holds the model that was last asked for each purpose of the client's own.
	sideModels map[string]string
	// answer is the model's last text, where the file does not say that it ended the turn.
	answer *provider.Report
	// answered says that the model has spoken in this file.
	answered bool
	// inherits says that the running total may include another session's, up to its next reading.
	inherits bool
	baseline []schema.Total
	// response is the latest message of the model since the last prompt.
	response response
}

// response is one message of the model: its own id, the vendor's for the request if the line gave one, and the id that is reported.
type response struct {
	message, request, reported string
	promptSize                 int64
}

// Read implements provider.Records.
func (t *transcript) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	line := parseRecord(text)
	r := t.report(&line)
	kind := line.kind.Str()
	if kind == "" {
		kind = line.message.Get("role").Str()
	}
	if kind == "user" || kind == "assistant" || (kind == "" && line.message.IsObject()) {
		reports = t.reportStart(reports, &r, &line)
	}
	switch kind {
	case "assistant", "":
		return t.assistant(reports, &r, &line)
	case "user":
		return t.user(reports, &r, &line), nil
	case "attachment":
		if line.attachment.Get("type").Str() == "queued_command" {
			return t.queuedPrompt(reports, r, &line), nil
		}
		return t.sideCall(reports, r, line.attachment)
	case "cost-state":
		return t.costState(reports, r, line.whole.Get("modelUsage"))
	case "api-request-route":
		t.credential = billingOf(line.whole.Get("credential").Str())
	case "progress":
		return t.progress(reports, r, line.whole.Get("data"))
	case "system":
		if line.subtype.Str() == "compact_boundary" {
			r.Kind, r.Facts.Lifecycle = schema.CompactAfter, &schema.Lifecycle{Cause: line.whole.Get("compactMetadata", "trigger").Word()}
			reports = append(reports, keyedBy(&line, r))
		}
	case "summary", "queue-operation", "file-history-snapshot", "file-history-delta", "last-prompt", "mode", "permission-mode",
		"custom-title", "ai-title", "agent-name", "agent-color", "agent-setting", "tag", "pr-link", "tools-used", "atis-latch",
		"call-started", "api-request", "api-request-blob", "api-request-shape", "content-replacement", "worktree-state", "bridge-session":
	default:
		reports = t.unknownTypes.ReportFirst(reports, r, line.kind.Word(), line.whole)
	}
	return reports, nil
}

// report starts a report with what this line and the ones before it say.
func (t *transcript) report(line *record) provider.Report {
	if !strings.HasPrefix(line.session.Str(), "agent-") {
		remember(&t.session, line.session)
	}
	remember(&t.dir, line.cwd)
	if t.start == "" && t.dir != "" {
		t.start = startOf(cmp.Or(t.parentFile, t.file), cmp.Or(firstDir(t.parentFile), t.dir))
	}
	remember(&t.branch, line.branch)
	remember(&t.turn, line.turn)
	t.time = cmp.Or(line.time.Time(), t.time)
	r := provider.Report{Provider: schema.Claude, Session: t.session, Time: t.time, Dir: t.dir, Start: t.start}
	r.Facts.Turn = t.turn
	if t.branch != "" {
		r.Facts.Git = &schema.Git{Branch: t.branch}
	}
	return r
}

// reportStart puts the line's subagent in r. At the first line of a subagent, or of the session, it reports the start.
func (t *transcript) reportStart(reports []provider.Report, r *provider.Report, line *record) []provider.Report {
	id := cmp.Or(line.agent.Word(), t.fileAgent)
	switch {
	case id == sideCalls:
		line.machine = true
	case id != "" || line.sidechain:
		agent := t.agents[cmp.Or(id, line.parent.Str())]
		known := agent != nil
		if !known {
			agent = &schema.Agent{ID: cmp.Or(id, line.uuid.Word(), "sidechain"), Type: line.agentType.Word()}
		}
		t.agents[cmp.Or(id, line.uuid.Word())], r.Facts.Agent = agent, agent
		if !known {
			reports = append(reports, adapterkit.Started(*r, ""))
		}
	case !t.started:
		t.started = true
		reports = append(reports, adapterkit.Started(*r, ""))
	}
	return reports
}

func (t *transcript) assistant(reports []provider.Report, r *provider.Report, line *record) (_ []provider.Report, err error) {
	m := parseMessage(line.message)
	// A fork begins with a copy of its parent. What the copy tells belongs to the parent.
	if origin := line.origin.Word(); origin != "" && origin != r.Session {
		r.Session, t.inherits = origin, true
	}
	if m.synthetic() {
		if cause := line.failure.Word(); cause != "" || line.whole.Get("isApiErrorMessage").True() {
			_, text, _ := t.readCalls(nil, r, m.content)
			reports = append(reports, keyedBy(line, adapterkit.Failed(*r, failureCause(cmp.Or(cause, "error")), text)))
		}
		return reports, nil
	}
	remember(&t.model, m.model)
	t.answered = true
	if t.credential != t.billing && t.credential != "" {
		t.billing = t.credential
		reports = append(reports, keyedBy(line, adapterkit.WithBilling(*r, t.billing)))
	}
	reports, err = t.request(reports, r, t.identify(r, line, &m), t.model, m.usage)

	reports, text, called := t.readCalls(reports, r, m.content)
	switch stop := m.stop.Str(); {
	case called:
		t.answer = nil
	case text == "":
	case stop == "end_turn":
		reports, t.answer = append(reports, keyedBy(line, adapterkit.Stopped(*r, text))), nil
	case stop == "" && r.Facts.Agent == nil:
		t.answer = new(keyedBy(line, adapterkit.Stopped(*r, text)))
	}
	return reports, err
}

// requestID is the same wherever a request is copied. A gateway may give every message the same id.
func requestID(line *record, m *modelMessage) string {
	if id := m.id.Word() + "/" + line.request.Word(); id != "/" {
		return id
	}
	return schema.ID(cmp.Or(line.uuid.Str(), string(line.whole)))
}

// identify is requestID, mended for the lines that lack the request's id.
func (t *transcript) identify(r *provider.Report, line *record, m *modelMessage) string {
	next := response{message: m.id.Word(), request: line.request.Word(), reported: requestID(line, m)}
	switch last := t.response; {
	case next.message == "":
	case next.message == last.message && (next.request == "") != (last.request == ""):
		// The client has written one response twice, once without the request's id.
		return last.reported
	case next.request == "" && !looksUnique(next.message):
		// The lines of one response agree on the size of its prompt, and the next request's is larger.
		usage, _ := readUsage("", m.usage) // The caller reports counts that make no sense.
		next.promptSize = usage.Tokens.Prompt()
		if next.message == last.message && next.promptSize == last.promptSize && r.Facts.Agent == nil {
			return last.reported
		}
		// A copy in another file keeps its time. A subagent's copy may lack the first line, so it goes by the subagent.
		where := r.Time.String()
		if r.Facts.Agent != nil {
			where = r.Facts.Agent.ID
		}
		next.reported += schema.ID(where, strconv.FormatInt(next.promptSize, 10))
	}
	t.response = next
	return next.reported
}

// looksUnique tells a vendor's id for a message from the fixed word that a gateway may put in its place.
func looksUnique(message string) bool {
	const leastRandomBytes = 20
	return strings.HasPrefix(message, "msg_") || len(message) >= leastRandomBytes
}

func (t *transcript) request(
	reports []provider.Report, r *provider.Report, id, model string, value adapterkit.JSON,
) ([]provider.Report, error) {
	if !value.IsObject() || t.repeats(id, value) {
		return reports, nil
	}
	usage, err := readUsage(id, value)
	if err != nil || usage.Tokens == (schema.Tokens{}) {
		return reports, err
	}
	if last := t.response; id == last.reported && last.promptSize > 0 {
		usage.Formerly = last.message + "/" // Older logs know a gateway's request by its message alone.
	}
	return appendAdvice(append(reports, r.WithUsage(model, usage)), r, id, value)
}

func (t *transcript) user(reports []provider.Report, r *provider.Report, line *record) []provider.Report {
	reports, text := t.readResults(reports, r, line)
	if text != "" && r.Facts.Agent == nil {
		t.response = response{}
	}
	// A file that opens with a summary, or with /clear, goes on from another session.
	if !t.answered && (line.summary || strings.HasPrefix(text, "<command-name>/clear")) {
		t.inherits = true
	}
	if text != "" && t.answer != nil && r.Facts.Agent == nil && !line.machine {
		reports, t.answer = append(reports, *t.answer), nil
	}
	return readPrompt(reports, *r, line, text)
}

// sideCall reads a request that the client made for itself. If its model cannot
// be told, it is left to the running total, which does name it.
func (t *transcript) sideCall(reports []provider.Report, r provider.Report, attachment adapterkit.JSON) ([]provider.Report, error) {
	if attachment.Get("type").Str() != "model_call" {
		return reports, nil
	}
	came, purpose := attachment.Get("came"), attachment.Get("source").Word()
	if sent := attachment.Get("sent", "model").Word(); sent != "" {
		t.sideModels[purpose] = sent
	}
	id, model := came.Get("requestId").Word(), t.sideModels[purpose]
	if id != "" && model == "" && purpose == "compact" {
		model = modelAt(t.parentFile, r.Time)
	}
	if id == "" || model == "" {
		return reports, nil
	}
	return t.request(reports, &r, "/"+id, model, came.Get("usage"))
}

// modelAt finds the model that a session was using at some time, or "".
func modelAt(transcript string, at schema.Time) (model string) {
	for text := range adapterkit.FileLines(transcript) {
		line := parseRecord(string(text))
		if line.time.Time() > at && model != "" {
			break
		}
		if m := parseMessage(line.message); !m.synthetic() && !line.sidechain {
			remember(&model, m.model)
		}
	}
	return model
}

// progress reads the copy of a subagent's message that some versions put in its parent's file.
func (t *transcript) progress(reports []provider.Report, r provider.Report, data adapterkit.JSON) ([]provider.Report, error) {
	inner := parseRecord(string(data.Get("message")))
	m := parseMessage(inner.message)
	r.Facts.Agent = &schema.Agent{ID: data.Get("agentId").Word()}
	reports = t.subagentChanges(reports, &r, &inner)
	if m.id == "" || m.synthetic() {
		return reports, nil
	}
	return t.request(reports, &r, t.identify(&r, &inner, &m), m.model.Word(), m.usage)
}

// costState reads the running total. What a fork inherited is not written down,
// so all of its first reading is taken for inherited.
func (t *transcript) costState(reports []provider.Report, r provider.Report, byModel adapterkit.JSON) ([]provider.Report, error) {
	totals, err := readTotals(byModel)
	if err != nil || len(totals) == 0 {
		return reports, err
	}
	if t.baseline == nil && (t.inherits || !t.answered) {
		t.baseline = totals
	}
	for i := range totals {
		totals[i].Before = new(schema.Tokens)
		if at := totalOf(t.baseline, totals[i].Model); at >= 0 {
			*totals[i].Before = t.baseline[at].Tokens
		}
	}
	return append(reports, r.WithTotals(totals...)), nil
}

func billingOf(credential string) schema.Billing {
	switch credential {
	case "key":
		return schema.BillingAPIKey
	case "oauth", "subscription":
		return schema.BillingSubscription
	}
	return ""
}
