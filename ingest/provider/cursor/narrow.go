package cursor

import (
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// hookNarrow reads the events for one kind of tool, such as beforeShellExecution.
// They have no call id, and fire beside preToolUse and postToolUse when both are wired.
func hookNarrow(p *adapterkit.Payload, r *provider.Report) {
	var name string
	kind, input, result := r.Kind, gjson.Parse(p.Whole()), gjson.Result{}
	switch kind {
	case schema.ShellBefore, schema.ShellAfter:
		name, result = "Shell", p.Take("output")
	case schema.ReadBefore:
		name = "Read"
	case schema.EditAfter:
		name = "Write"
	default:
		name, input, result = "MCP:"+p.Word("tool_name"), p.Take("tool_input"), p.Take("result_json")
	}
	p.Skip("command", "timeout", "sandbox", "file_path", "content", "edits", "url")
	if kind.BeforeAction() {
		toolCall(r, name, "", input)
		r.Key = provider.CallKey(kind, latestCalls.claim(r))
		return
	}
	toolResult(r, name, "", input, result, false)
	r.Facts.Tool.DurationMs = p.Take("duration").Int()
	if latestCalls.has(r) { // postToolUse follows, with the call's id and outcome.
		r.Kind = schema.ClientNotice
		r.Facts.Tool, r.Paths, r.Edits, r.Text = nil, nil, nil, schema.Text{}
	}
}

// latestCalls pairs narrow events with the preToolUse of the same call.
var latestCalls recentCalls

// recentCalls remembers the latest calls. One that has been forgotten is merely recorded twice.
type recentCalls struct {
	mu    sync.Mutex
	calls [256]struct{ subject, id string }
	next  int
}

func callSubject(r *provider.Report) string {
	tool := r.Facts.Tool
	if tool.Class == schema.ToolMCP {
		return schema.ID(r.Session, r.Facts.Turn, tool.Name)
	}
	return schema.ID(r.Session, r.Facts.Turn, string(tool.Class), r.Text.Command, strings.Join(r.Paths, "\n"))
}

func (c *recentCalls) add(r *provider.Report) {
	subject := callSubject(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[c.next].subject, c.calls[c.next].id = subject, r.Facts.Tool.Call
	c.next = (c.next + 1) % len(c.calls)
}

// claim returns the id of the call that r repeats, once, so that a later identical call counts anew.
func (c *recentCalls) claim(r *provider.Report) (id string) {
	subject := callSubject(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.calls {
		if call := &c.calls[(c.next+i)%len(c.calls)]; call.subject == subject && call.id != "" && (id == "" || id == call.id) {
			id, call.id = call.id, ""
		}
	}
	return id
}

func (c *recentCalls) has(r *provider.Report) bool {
	subject := callSubject(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.calls {
		if c.calls[i].subject == subject {
			return true
		}
	}
	return false
}
