package timeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harness/harness/schema"
)

const (
	hook       = schema.SourceHook
	transcript = schema.SourceTranscript
	stream     = schema.SourceStream
)

func event(source schema.Source, at schema.Time, kind schema.Kind, text schema.Text) *schema.Event {
	return &schema.Event{Header: schema.Header{Source: source, Time: at, Kind: kind}, Text: text}
}

func prompt(source schema.Source, at schema.Time, text string) *schema.Event {
	return event(source, at, schema.PromptSubmit, schema.Text{Prompt: text})
}

func answer(source schema.Source, at schema.Time, kind schema.Kind, text string) *schema.Event {
	return event(source, at, kind, schema.Text{Answer: text})
}

func shell(source schema.Source, at schema.Time, kind schema.Kind, id, command string) *schema.Event {
	e := event(source, at, kind, schema.Text{Command: command})
	e.Facts.Tool = &schema.Tool{Name: "Bash", Call: id}
	return e
}

func request(source schema.Source, at schema.Time, id string, output int64) *schema.Event {
	e := event(source, at, schema.UsageRequest, schema.Text{})
	e.Facts.Usage = &schema.Usage{Request: id, Tokens: schema.Tokens{Output: output}}
	return e
}

func decided(e *schema.Event, verdict schema.Verdict) *schema.Event {
	e.Facts.Decision = &schema.Decision{Verdict: verdict, Rule: "rule"}
	return e
}

func by(agent string, e *schema.Event) *schema.Event {
	e.Facts.Agent = &schema.Agent{ID: agent, Type: "explorer"}
	return e
}

func outline(entries []Entry) string {
	var parts []string
	for _, entry := range entries {
		part := strings.Join(strings.Fields(fmt.Sprint(entry.Kind, " ", entry.Text, " ", entry.Outcome)), " ")
		if entry.Kind == Call && entry.End != 0 {
			part += fmt.Sprintf(" %d-%d", entry.Time, entry.End)
		}
		if entry.Kind == Request {
			part += fmt.Sprint(" ", entry.Tokens.Output)
		}
		for _, why := range entry.Decisions {
			part += " !" + string(why.Verdict)
		}
		if entry.Entries != nil {
			part += " (" + outline(entry.Entries) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestBuild(t *testing.T) {
	const before, after, failure = schema.ShellBefore, schema.ShellAfter, schema.ToolFailure
	gate := event(schema.SourceHarness, 3, schema.GateFinished, schema.Text{})
	gate.Facts.Gate = &schema.GateRun{Name: "test", Outcome: schema.GateFail}
	for name, test := range map[string]struct {
		events []*schema.Event
		want   string
	}{
		"three sources tell one turn": {
			[]*schema.Event{
				prompt(hook, 10, "fix"), shell(hook, 14, before, "a", "ls"), shell(hook, 15, after, "a", "ls"), answer(hook, 19, schema.Stop, "done"),
				request(stream, 11, "r", 1), shell(stream, 14, before, "item_1", "bash -lc ls"), answer(stream, 20, schema.Stop, "done"),
				prompt(transcript, 9, "fix"), request(transcript, 11, "r", 50), answer(transcript, 12, schema.ResponseAfter, "looking"),
				shell(transcript, 13, before, "a", "ls"), shell(transcript, 16, after, "a", ""), answer(transcript, 18, schema.ResponseAfter, "done"),
			},
			"prompt fix, request 50, answer looking, call ls 14-15, answer done",
		},
		"a turn from before the hooks were wired, with the same prompt": {
			[]*schema.Event{
				prompt(hook, 20, "go on"), answer(hook, 22, schema.Stop, "two"),
				prompt(transcript, 1, "go on"), answer(transcript, 2, schema.ResponseAfter, "one"),
				prompt(transcript, 19, "go on"), answer(transcript, 21, schema.ResponseAfter, "two"),
			},
			"prompt go on, answer one, prompt go on, answer two",
		},
		"calls without ids, after a refused one": {
			[]*schema.Event{
				decided(shell(hook, 1, before, "", "make"), schema.Deny), shell(hook, 2, before, "", "make"), shell(hook, 3, before, "", "ls"),
				shell(hook, 4, after, "", "ls"), decided(shell(hook, 5, failure, "", "make"), schema.Context),
			},
			"call make refused !deny, call make failed 2-5 !context, call ls 3-4",
		},
		"a result whose call is not among the events": {
			[]*schema.Event{shell(hook, 5, after, "a", "ls")},
			"call ls 5-5",
		},
		"a gate sends the agent back": {
			[]*schema.Event{prompt(hook, 1, "fix"), gate, decided(answer(hook, 4, schema.Stop, "done"), schema.Continue), answer(hook, 6, schema.Stop, "really")},
			"prompt fix, gate fail, answer done, notice !continue, answer really",
		},
		"a subagent's transcript is imported last": {
			[]*schema.Event{
				prompt(transcript, 1, "fix"), answer(transcript, 9, schema.Stop, "done"),
				by("x", prompt(transcript, 2, "look")), by("x", shell(transcript, 3, before, "a", "ls")), by("x", shell(transcript, 4, after, "a", "")),
			},
			"prompt fix, subagent explorer (prompt look, call ls 3-4), answer done",
		},
	} {
		for i, e := range test.events {
			e.Seq = uint64(i + 1)
		}
		if got := outline(Build(test.events)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestACallShowsTheResultOfItsChecks(t *testing.T) {
	t.Parallel()
	for result, want := range map[schema.CheckResult]string{
		schema.CheckPass: "", schema.CheckFail: "check failed", schema.CheckUnknown: "result unknown",
	} {
		e := shell(hook, 1, schema.ShellAfter, "call", "npm test | tail")
		e.Facts.Tool.Exit, e.Facts.Effect = new(0), &schema.Effect{Checks: []schema.Check{{Result: result}}}
		if got := Build([]*schema.Event{e})[0]; got.Outcome != want || got.Failed != (result == schema.CheckFail) {
			t.Errorf("a check's %s is shown as %q, failed: %v", result, got.Outcome, got.Failed)
		}
	}
}
