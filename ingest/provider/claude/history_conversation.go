package claude

import (
	"cmp"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// record is the fields that matter of a transcript's or a stream's line.
type record struct {
	whole, message, result, attachment                              adapterkit.JSON
	kind, subtype, uuid, parent, time, session, origin, cwd, branch adapterkit.JSON
	turn, agent, agentType, request, failure                        adapterkit.JSON
	sidechain, machine, summary                                     bool
}

func parseRecord(text string) (line record) {
	line.whole = adapterkit.JSON(text)
	for name, value := range line.whole.Members() {
		switch name {
		case "type":
			line.kind = value
		case "subtype":
			line.subtype = value
		case "uuid":
			line.uuid = value
		case "parentUuid":
			line.parent = value
		case "timestamp", "written_at":
			line.time = value
		case "sessionId":
			line.session = value
		case "session_id":
			line.session = cmp.Or(line.session, value)
		case "requestSessionId":
			line.origin = value
		case "forkedFrom":
			line.origin = cmp.Or(line.origin, value.Get("sessionId"))
		case "cwd":
			line.cwd = value
		case "gitBranch":
			line.branch = value
		case "promptId":
			line.turn = value
		case "agentId", "agent_id":
			line.agent = value
		case "parent_tool_use_id":
			line.agent = cmp.Or(line.agent, value)
		case "attributionAgent", "subagent_type":
			line.agentType = value
		case "requestId", "request_id":
			line.request = value
		case "error":
			line.failure = value
		case "message":
			line.message = value
		case "toolUseResult", "tool_use_result":
			line.result = value
		case "attachment":
			line.attachment = value
		case "isSidechain":
			line.sidechain = value.True()
		case "isMeta", "isSynthetic":
			line.machine = line.machine || value.True()
		case "isCompactSummary":
			line.summary = value.True()
		}
	}
	return line
}

// modelMessage is the message of an assistant record.
type modelMessage struct{ id, model, content, usage, stop adapterkit.JSON }

func parseMessage(value adapterkit.JSON) (m modelMessage) {
	for name, member := range value.Members() {
		switch name {
		case "id":
			m.id = member
		case "model":
			m.model = member
		case "content":
			m.content = member
		case "usage":
			m.usage = member
		case "stop_reason":
			m.stop = member
		}
	}
	return m
}

// synthetic reports whether the client made the message up, as it does to show an error.
func (m *modelMessage) synthetic() bool { return m.model == `"<synthetic>"` }

// conversation is the state that transcripts and streams both need.
type conversation struct {
	session, dir, model string
	calls               adapterkit.Calls
	// lastUsage is the last request as it was written. Every block of a message repeats it.
	lastRequest string
	lastUsage   adapterkit.JSON
}

func newConversation() conversation { return conversation{calls: adapterkit.Calls{}} }

// remember updates a string, without holding on to the line that it came from.
func remember(kept *string, value adapterkit.JSON) {
	if text := value.Str(); text != "" && text != *kept {
		*kept = strings.Clone(text)
	}
}

// repeats reports whether a message's usage has just been seen.
func (c *conversation) repeats(request string, usage adapterkit.JSON) bool {
	same := request == c.lastRequest && usage == c.lastUsage
	c.lastRequest, c.lastUsage = request, usage
	return same
}

// readCalls reports the tool calls in a model's message, and returns its text.
func (c *conversation) readCalls(
	reports []provider.Report, r *provider.Report, content adapterkit.JSON,
) (_ []provider.Report, text string, called bool) {
	text = content.Str()
	for block := range content.Elements() {
		switch block.Get("type").Str() {
		case "text":
			text = adapterkit.JoinLines(text, block.Get("text").Str())
		case "tool_use":
			id := block.Get("id").Word()
			open := adapterkit.OpenCall{Name: block.Get("name").Word(), Input: block.Get("input"), Session: r.Session}
			c.calls.Begin(id, open)
			reports, called = append(reports, *r), true
			toolCall(&reports[len(reports)-1], open.Name, id, open.Input.Result())
		}
	}
	return reports, text, called
}

// readResults reports the tool results in a user's message, and returns its text if it has no results.
func (c *conversation) readResults(reports []provider.Report, r *provider.Report, line *record) (_ []provider.Report, text string) {
	content, before := line.message.Get("content"), len(reports)
	text = content.Str()
	for block := range content.Elements() {
		var kind, id, output, failed adapterkit.JSON
		for name, value := range block.Members() {
			switch name {
			case "type":
				kind = value
			case "tool_use_id":
				id = value
			case "content", "text":
				output = value
			case "is_error":
				failed = value
			}
		}
		if kind.Str() != "tool_result" {
			text = adapterkit.JoinLines(text, output.Str())
			continue
		}
		open, _ := c.calls.End(id.Word())
		if toolClass(open.Name) == schema.ToolShell && !failed.True() && endedUnusually(line.result) {
			output = line.result
		}
		reports = append(reports, *r)
		result := &reports[len(reports)-1]
		result.Session = cmp.Or(open.Session, r.Session)
		toolResult(result, cmp.Or(open.Name, "unknown"), id.Word(), open.Input.Result(), output.Result(), failed.True())
		if line.result.IsObject() {
			readEdit(result, open.Input.Result(), line.result)
		}
	}
	if len(reports) > before {
		text = ""
	}
	return reports, text
}

// endedUnusually reports whether a command's structured result says that it did not simply exit with 0. Its text does not say so.
func endedUnusually(result adapterkit.JSON) bool {
	for name, value := range result.Members() {
		if (name == "interrupted" && value.True()) || name == "backgroundTaskId" || name == "returnCodeInterpretation" {
			return true
		}
	}
	return false
}

// keyedBy gives a report that has no better key that of its line.
func keyedBy(line *record, r provider.Report) provider.Report {
	if id := line.uuid.Str(); r.Key == "" && id != "" {
		r.Key = string(r.Kind) + "/" + id
	}
	return r
}
