package usage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/cmd/internal/timeline"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
)

// A thread is the requests of one agent, which share a context.
type thread struct {
	// agent is empty for the main agent.
	agent    string
	requests []*request
	// arrivals and compactions are in order of time.
	arrivals    []*part
	compactions []schema.Time
}

// A request is one request to a model.
type request struct {
	spend.Charge
	event schema.Ref
	agent string
	// counted is false for a request that shapes the context and is not in the report, such as one before its period.
	counted bool
}

// A part is a stretch of a context that arrived at once, such as one result of a tool.
type part struct {
	cause string
	event schema.Ref
	time  schema.Time
	bytes int64
	// These describe the result of a tool. Two results with one identity are the same answer to the same call.
	tool, file, subject, identity string

	// tokens is its size in the context now, and added its size when it arrived.
	tokens, added int64
	// arrivalCounted says that the request which first sent it is in the report.
	arrivalCounted bool
	// repeats says that the context already held the same result.
	repeats bool
	// first and again are what it cost when it was new, and each time that it was read again.
	first, again Amount
}

// threadsOf sorts a session's events by agent. The main agent's thread is the first.
func threadsOf(session *Session) []*thread {
	events := slices.SortedStableFunc(slices.Values(session.Events), func(a, b *schema.Event) int { return cmp.Compare(a.Time, b.Time) })
	threads := []*thread{{}}
	byAgent := map[string]*thread{"": threads[0]}
	of := func(agent string) *thread {
		if byAgent[agent] == nil {
			byAgent[agent] = &thread{agent: agent}
			threads = append(threads, byAgent[agent])
		}
		return byAgent[agent]
	}
	for _, r := range requestsOf(session, events) {
		t := of(r.agent)
		t.requests = append(t.requests, r)
	}
	witnesses := witnessesOf(events)
	for _, e := range events {
		t := of(agentOf(e))
		if e.Kind == schema.CompactBefore || e.Kind == schema.CompactAfter {
			t.compactions = append(t.compactions, e.Time)
		}
		if p := arrivalOf(e); p != nil && witnesses[t.agent] == e.Source {
			t.arrivals = append(t.arrivals, p)
		}
		if d := e.Facts.Decision; d != nil && d.TextChars > 0 && d.Verdict != schema.Ask && d.Verdict != schema.RewriteOutput {
			// A question goes to the person, and a rewritten result takes the place of the tool's own.
			t.arrivals = append(t.arrivals, &part{cause: causeHarness, event: e.Ref(), time: e.Time, bytes: int64(d.TextChars)})
		}
	}
	return threads
}

func agentOf(e *schema.Event) string {
	if e.Facts.Agent == nil {
		return ""
	}
	return e.Facts.Agent.ID
}

// requestsOf lists each request once, in order of time.
func requestsOf(session *Session, events []*schema.Event) []*request {
	var all []*request
	byID := map[string]*request{}
	for _, e := range events {
		if e.Facts.Usage == nil {
			continue
		}
		id := e.Facts.Usage.Request
		if known := byID[id]; known != nil {
			if e.Imported() { // A stream names subagents by other ids.
				known.agent = agentOf(e)
			}
		} else if charge, found := session.Charge(e.Provider, id); found {
			byID[id] = &request{Charge: charge, event: e.Ref(), agent: agentOf(e), counted: charge.Admitted && charge.Session == e.Session}
			all = append(all, byID[id])
		}
	}
	slices.SortStableFunc(all, func(a, b *request) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

// witnessesOf picks one source for each agent, so that nothing arrives twice. It is the one that saw most,
// and among equals the transcript, which holds what the model was sent.
func witnessesOf(events []*schema.Event) map[string]schema.Source {
	type witness struct {
		agent  string
		source schema.Source
	}
	seen := map[witness]int{}
	best := map[string]schema.Source{}
	for _, e := range events {
		if e.Kind != schema.PromptSubmit && !e.Kind.AfterAction() {
			continue
		}
		w := witness{agentOf(e), e.Source}
		seen[w]++
		if lead := seen[w] - seen[witness{w.agent, best[w.agent]}]; lead > 0 || (lead == 0 && e.Imported()) {
			best[w.agent] = e.Source
		}
	}
	return best
}

// arrivalOf returns what an event adds to a context, or nil.
func arrivalOf(e *schema.Event) *part {
	tool := e.Facts.Tool
	switch {
	case e.Kind == schema.PromptSubmit:
		size := textBytes(e, "prompt", e.Text.Prompt) + textBytes(e, "message", e.Text.Message)
		return &part{cause: causePrompts, event: e.Ref(), time: e.Time, bytes: size}
	case !e.Kind.AfterAction() || tool == nil:
		return nil
	}
	p := &part{cause: causeResults, event: e.Ref(), time: e.Time, bytes: tool.OutputBytes, tool: tool.Name, subject: timeline.Subject(e)}
	switch tool.Class {
	case schema.ToolShell:
		p.tool = strings.TrimSpace(tool.Name + " " + tool.Program)
	case schema.ToolRead:
		p.file = p.subject
	case schema.ToolWrite:
		// A hook may be handed the whole file, where the model is only told that the edit was made.
		const confirmationBytes = 400
		if p.file = p.subject; e.Source == schema.SourceHook {
			p.bytes = min(p.bytes, confirmationBytes)
		}
	}
	if tool.Class == schema.ToolRead && e.Text.Output != "" {
		p.identity = schema.ID(p.subject, strconv.FormatInt(p.bytes, 10), e.Text.Output)
	}
	return p
}

// textBytes is the size of a whole text, of which the event may hold only an excerpt.
func textBytes(e *schema.Event, field, excerpt string) int64 {
	for _, whole := range e.Facts.Content {
		if whole.Field == field {
			return whole.Bytes
		}
	}
	return int64(len(excerpt))
}

// reportsLate says that the client writes a request's tokens down only after the results of its calls.
// That shows at the start, since no result can come before the request that asked for it.
func (t *thread) reportsLate() bool {
	first := slices.IndexFunc(t.arrivals, func(p *part) bool { return p.cause == causeResults })
	return first >= 0 && len(t.requests) > 0 && t.arrivals[first].time <= t.requests[0].Time
}

// compactedBetween reports whether a compaction made the context smaller from one request to another.
func (t *thread) compactedBetween(before, r *request) bool {
	return before != nil && r.Tokens.Prompt() < before.Tokens.Prompt() &&
		slices.ContainsFunc(t.compactions, func(at schema.Time) bool { return before.Time <= at && at <= r.Time })
}

// isAside recognises a request that the client made for itself, as for a title. It is far smaller than the conversation
// around it, and either goes to another model or is followed by the conversation at its full size.
func (t *thread) isAside(i int, before *request) bool {
	const lookAhead = 3
	r, next := t.requests[i], t.requests[i+1:min(i+1+lookAhead, len(t.requests))]
	dwarfs := func(other *request) bool { return other.Tokens.Prompt() > 2*r.Tokens.Prompt() }
	if before == nil {
		return len(next) > 0 && dwarfs(next[0]) && next[0].Model != r.Model
	}
	resumes := slices.ContainsFunc(next, func(later *request) bool { return later.Tokens.Prompt() >= before.Tokens.Prompt() })
	staysSmall := len(next) > 0 && next[0].Model == r.Model && !resumes
	return dwarfs(before) && !t.compactedBetween(before, r) && !staysSmall && (resumes || before.Model != r.Model)
}
