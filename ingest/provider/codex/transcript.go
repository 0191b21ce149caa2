package codex

import (
	"cmp"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// rollout reads one thread's file. A subagent's thread reports under its parent's session.
type rollout struct {
	path, session, thread     string
	dir, remote, branch, turn string
	model, service            string
	agent                     *schema.Agent
	time                      schema.Time
	// described says that the thread's own description has been read; later ones are its ancestors'.
	described bool
	// itemised says that prompts and commands each have an item_completed record.
	itemised bool
	// turns says that the ends of turns are recorded, with their answers.
	turns bool
	// prompt is the last one, until the model answers. Old rollouts record each twice.
	prompt       string
	calls        adapterkit.Calls
	unknownTypes adapterkit.UnknownTypes
	meter        meter
}

// Read implements provider.Records.
func (t *rollout) Read(reports []provider.Report, text string) ([]provider.Report, error) {
	var kind, payload adapterkit.JSON
	line := adapterkit.JSON(text)
	for name, value := range line.Members() {
		switch name {
		case "type":
			kind = value
		case "payload":
			payload = value
		case "timestamp", "created_at":
			t.time = cmp.Or(value.Time(), t.time)
		}
	}
	switch kind.Str() {
	case "session_meta":
		return t.describe(reports, payload), nil
	case "turn_context":
		t.configure(payload)
	case "token_usage_record":
		return t.usageRecord(reports, payload)
	case "event_msg":
		return t.event(reports, payload)
	case "response_item":
		return t.item(reports, payload), nil
	case "compacted":
		r := t.report()
		r.Kind, r.Text.Message = schema.CompactAfter, payload.Get("message").Str()
		return append(reports, r), nil
	case "world_state", "inter_agent_communication_metadata":
	case "":
		if !t.described && line.Get("id") != "" {
			return t.describe(reports, line), nil
		}
		return t.message(reports, line), nil
	default:
		if payload == "" {
			return t.item(reports, line), nil
		}
		reports = t.unknownTypes.ReportFirst(reports, t.report(), kind.Word(), line)
	}
	return reports, nil
}

func (t *rollout) report() provider.Report {
	r := provider.Report{Provider: schema.Codex, Session: t.session, Time: t.time, Dir: t.dir, Remote: t.remote}
	r.Facts.Turn, r.Facts.Agent = t.turn, t.agent
	if t.branch != "" {
		r.Facts.Git = &schema.Git{Branch: t.branch}
	}
	return r
}

func (t *rollout) describe(reports []provider.Report, meta adapterkit.JSON) []provider.Report {
	id, forkedFrom := meta.Get("id").Word(), meta.Get("forked_from_id").Word()
	if t.described {
		t.meter.noteAncestor(id, forkedFrom)
		return reports
	}
	t.described = true
	t.thread = cmp.Or(id, t.thread)
	t.itemised = meta.Get("history_mode").Str() == "paginated"
	t.meter.forkedFrom, t.meter.stale = forkedFrom, meta.Get("history_base") != ""
	t.session = t.thread
	spawn := meta.Get("source", "subagent", "thread_spawn")
	if parent := spawnedBy(meta); parent != "" {
		t.meter.spawnedBy, t.meter.spawned = parent, t.time
		t.session = meta.Get("session_id").Word()
		if t.session == "" || t.session == t.thread {
			t.session = parent
		}
		t.agent = &schema.Agent{ID: t.thread, Type: cmp.Or(spawn.Get("agent_role").Word(), "default")}
	}
	t.dir, t.branch = strings.Clone(meta.Get("cwd").Str()), meta.Get("git", "branch").Word()
	t.remote = strings.Clone(meta.Get("git", "repository_url").Str())
	t.model = meta.Get("base_instructions", "provenance", "model").Word()
	if t.agent != nil && t.itemised {
		return reports // Its start is reported with its first turn, so that it gets the same key as its hook.
	}
	return append(reports, adapterkit.Started(t.report(), forkedFrom))
}

// configure reads the settings of a turn or a thread.
func (t *rollout) configure(settings adapterkit.JSON) {
	for name, value := range settings.Members() {
		switch name {
		case "turn_id":
			t.turn = cmp.Or(value.Word(), t.turn)
		case "cwd":
			t.dir = cmp.Or(strings.Clone(value.Str()), t.dir)
		case "model":
			t.model = cmp.Or(value.Word(), t.model)
		case "service_tier":
			t.service = adapterkit.Service(value)
		}
	}
}

func (t *rollout) event(reports []provider.Report, event adapterkit.JSON) ([]provider.Report, error) {
	switch event.Get("type").Str() {
	case "token_count":
		return t.tokenCount(t.limits(reports, event.Get("rate_limits")), event.Get("info"))
	case "thread_settings_applied":
		t.service = ""
		t.configure(event.Get("thread_settings"))
	case "task_started":
		t.configure(event)
		if t.agent != nil && t.itemised && !t.turns {
			reports = append(reports, adapterkit.Started(t.report(), ""))
		}
		t.turns = true
	case "user_message":
		reports = t.prompted(reports, event.Get("message").Str())
	case "item_completed":
		reports = t.completed(reports, event.Get("item"))
	case "task_complete":
		t.prompt = ""
		if message := event.Get("error", "message").Str(); message != "" {
			return append(reports, adapterkit.Failed(t.report(), failureCause(message), message)), nil
		}
		reports = append(reports, adapterkit.Stopped(t.report(), event.Get("last_agent_message").Str()))
	case "turn_aborted":
		r := t.report()
		r.Kind, r.Facts.Lifecycle = schema.TurnInterrupted, &schema.Lifecycle{Cause: event.Get("reason").Word()}
		t.prompt = ""
		reports = append(reports, r)
	}
	return reports, nil
}

func (t *rollout) prompted(reports []provider.Report, text string) []provider.Report {
	if text == "" || text == t.prompt {
		return reports
	}
	t.prompt = text
	r := t.report()
	prompt(&r, text)
	return append(reports, r)
}

// message reads a message as the model saw it. Those in the user's role include the client's own context.
func (t *rollout) message(reports []provider.Report, item adapterkit.JSON) []provider.Report {
	role := item.Get("role").Str()
	if role == "assistant" {
		t.modelSpoke()
	}
	if (role == "user" && t.itemised) || (role == "assistant" && t.turns) {
		return reports
	}
	text := textOf(cmp.Or(item.Get("content"), item.Get("message")))
	switch {
	case role == "assistant" && text != "":
		return append(reports, adapterkit.WithText(t.report(), schema.ResponseAfter, text))
	case role == "user" && !strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "# AGENTS.md"):
		return t.prompted(reports, text)
	}
	return reports
}

func (t *rollout) modelSpoke() { t.prompt, t.meter.stale = "", false }

// textOf joins the text of content blocks. A string is its own text.
func textOf(content adapterkit.JSON) string {
	text := cmp.Or(content.Str(), content.Get("text").Str(), content.Get("content").Str())
	for block := range content.Elements() {
		text = adapterkit.JoinLines(text, block.Get("text").Str())
	}
	return text
}
