package export

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/dashboard/pages"
	"github.com/harness/harness/cmd/internal/timeline"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// A Turn is the entries from one prompt up to the next. It becomes one trace.
type Turn []timeline.Entry

// Turns splits a story at its prompts, and leaves out stretches in which the agent did nothing.
func Turns(story *pages.Story) []Turn {
	var turns []Turn
	for _, entry := range story.Entries {
		if entry.Opens || len(turns) == 0 {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], entry)
	}
	return slices.DeleteFunc(turns, func(t Turn) bool {
		return !slices.ContainsFunc(t, func(entry timeline.Entry) bool { return entry.Kind != timeline.Notice })
	})
}

// Began is the time of the turn's first entry.
func (t Turn) Began() schema.Time { return t[0].Time }

// Ended is the time of the turn's last entry.
func (t Turn) Ended() schema.Time { return max(t[len(t)-1].Time, t[len(t)-1].End) }

// ID is the turn's trace id. Ids follow from events, so exporting twice gives the same ones.
func (t Turn) ID() string { return schema.ID("trace", t[0].String()) + schema.ID(t[0].String()) }

// Trace gives turns as spans that follow OpenTelemetry's GenAI conventions. As those ask, prompts, commands
// and results are left out unless withText is set.
func Trace(card *pages.Card, turns []Turn, withText bool) Traces {
	t := tracer{card: card, withText: withText}
	for _, turn := range turns {
		t.traceID = turn.ID()
		t.agent("", &timeline.Entry{Ref: turn[0].Ref, Time: turn.Began(), Text: string(card.Provider), Entries: turn})
	}
	var resource resourceSpans
	resource.Resource.Attributes = attributes{}.text("service.name", string(card.Provider)).
		text("harness.project", card.Project).text("vcs.ref.head.name", card.Branch).text("host.name", card.Machine)
	resource.ScopeSpans = []scopeSpans{{Spans: t.spans}}
	resource.ScopeSpans[0].Scope.Name = "harness"
	return Traces{ResourceSpans: []resourceSpans{resource}}
}

type tracer struct {
	card     *pages.Card
	withText bool
	traceID  string
	spans    []otlpSpan
}

// vendor gives gen_ai.provider.name: the maker of the span's model, or the client if the model's name does not tell.
func (t *tracer) vendor(entry *timeline.Entry) string {
	model := t.card.Model
	if entry.Kind == timeline.Request {
		model = cmp.Or(entry.Title, model)
	}
	vendor := prices.Vendor(model)
	if vendor == "google" {
		return "gcp.gemini" // The conventions have a word of their own for it.
	}
	return cmp.Or(vendor, string(t.card.Provider))
}

func (t *tracer) start(parent string, entry *timeline.Entry, operation, subject string) otlpSpan {
	s := otlpSpan{
		TraceID: t.traceID, SpanID: schema.ID(entry.String(), string(entry.Kind)), Parent: parent,
		Name: strings.TrimSpace(operation + " " + subject), Kind: kindInternal,
		Start: int64(entry.Time), End: int64(max(entry.Time, entry.End)), Events: decisions(entry),
		Attributes: attributes{}.text("gen_ai.operation.name", operation).text("gen_ai.conversation.id", t.card.Session).
			text("gen_ai.provider.name", t.vendor(entry)).text("harness.event", entry.String()),
	}
	if entry.Failed {
		s.fail(entry.Outcome)
	}
	return s
}

func (s *otlpSpan) fail(cause string) {
	if s.Status.Code != statusError {
		s.Status, s.Attributes = spanStatus{statusError, cause}, s.Attributes.text("error.type", cmp.Or(cause, "_OTHER"))
	}
}

func (t *tracer) content(text string) string {
	if !t.withText {
		return ""
	}
	return text
}

// agent adds the span of a turn or a subagent, and those of all that it did.
func (t *tracer) agent(parent string, agent *timeline.Entry) {
	s := t.start(parent, agent, "invoke_agent", agent.Text)
	var prompt, answer string
	// The log has when a request ended, not when it began: that was when the agent was last free to ask.
	free := s.Start
	for _, entry := range agent.Entries {
		switch entry.Kind {
		case timeline.Request:
			t.chat(s.SpanID, &entry, free)
		case timeline.Call:
			t.call(s.SpanID, &entry)
		case timeline.Gate:
			t.gate(s.SpanID, &entry)
		case timeline.Subagent:
			t.agent(s.SpanID, &entry)
		case timeline.Prompt:
			prompt = cmp.Or(prompt, entry.Text)
			s.Events = append(s.Events, decisions(&entry)...)
		case timeline.Answer:
			answer = entry.Text
		default:
			s.Events = append(s.Events, decisions(&entry)...)
			if entry.Failed {
				s.fail("turn failed")
			} else if len(entry.Decisions) == 0 {
				continue // the end of a session, say, may come long after its last turn
			}
		}
		s.End = max(s.End, int64(entry.Time), int64(entry.End))
		if entry.Kind != timeline.Answer && (entry.Kind != timeline.Call || entry.End != 0) {
			free = s.End
		}
	}
	s.Attributes = s.Attributes.text("gen_ai.agent.name", agent.Text).text("gen_ai.agent.id", agent.ID).
		text("gen_ai.input.messages", message("user", t.content(prompt))).
		text("gen_ai.output.messages", message("assistant", t.content(answer)))
	t.spans = append(t.spans, s)
}

func (t *tracer) chat(parent string, entry *timeline.Entry, began int64) {
	s := t.start(parent, entry, "chat", entry.Title)
	s.Kind, s.Start = kindClient, min(began, s.End)
	s.Attributes = s.Attributes.text("gen_ai.request.model", entry.Title).text("gen_ai.response.id", entry.ID).usage(entry.Tokens)
	t.spans = append(t.spans, s)
}

func (t *tracer) call(parent string, entry *timeline.Entry) {
	s := t.start(parent, entry, "execute_tool", entry.Title)
	s.Attributes = s.Attributes.text("gen_ai.tool.name", entry.Title).text("gen_ai.tool.call.id", entry.ID).
		text("gen_ai.tool.call.arguments", t.content(cmp.Or(entry.Text, entry.Input))).text("gen_ai.tool.call.result", t.content(entry.Output))
	t.spans = append(t.spans, s)
}

// gate adds a span that is harness's own work, and so no GenAI operation.
func (t *tracer) gate(parent string, entry *timeline.Entry) {
	s := t.start(parent, entry, "", entry.Title)
	s.Attributes = s.Attributes.text("harness.gate.outcome", entry.Outcome)
	t.spans = append(t.spans, s)
}

func decisions(entry *timeline.Entry) []spanEvent {
	var events []spanEvent
	for _, why := range entry.Decisions {
		events = append(events, spanEvent{int64(entry.Time), "harness.decision",
			attributes{}.text("harness.verdict", string(why.Verdict)).text("harness.rule", why.Rule)})
	}
	return events
}

// message is the conventions' JSON for a list of one message, or nothing if there is no text.
func message(role, text string) string {
	quoted, err := json.Marshal(text)
	if text == "" || err != nil {
		return ""
	}
	finish := ""
	if role == "assistant" {
		finish = `,"finish_reason":"stop"`
	}
	return `[{"role":"` + role + `","parts":[{"type":"text","content":` + string(quoted) + `}]` + finish + `}]`
}
