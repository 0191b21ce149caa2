package sessions_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

const origin = "home"

var noon = schema.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))

type log struct {
	*projections.Store
	seq uint64
}

func newLog(t interface {
	Fatal(...any)
	Cleanup(func())
}) *log {
	store, err := projections.Open("", sessions.View)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return &log{Store: store}
}

func (l *log) add(e schema.Event) {
	l.seq++
	e.Origin, e.Seq, e.Position, e.Session = origin, l.seq, l.seq, schema.SessionID(e.Provider, e.Facts.SessionName)
	l.Apply(&e)
}

func event(source schema.Source, name string, kind schema.Kind, at schema.Time) schema.Event {
	return schema.Event{Header: schema.Header{Kind: kind, Source: source, Provider: schema.Claude, Time: at}, Facts: schema.Facts{SessionName: name}}
}

// account is one source's events for some of the turns, in which turn n makes n+1 calls and its subagent two more.
func account(source schema.Source, turns []int, ids, marksAgents bool, late time.Duration) (events []schema.Event) {
	for _, turn := range turns {
		at := noon.Add(time.Duration(turn)*time.Minute + late)
		add := func(kind schema.Kind, change func(*schema.Event)) {
			at = at.Add(time.Second)
			e := event(source, "s", kind, at)
			if ids && source != schema.SourceStream {
				e.Facts.Turn = fmt.Sprint("turn", turn)
			}
			change(&e)
			events = append(events, e)
		}
		if source != schema.SourceStream {
			add(schema.PromptSubmit, func(*schema.Event) {})
		}
		for call := range turn + 3 {
			for _, kind := range []schema.Kind{schema.ShellBefore, schema.ShellAfter} {
				add(kind, func(e *schema.Event) {
					e.Facts.Tool = &schema.Tool{}
					if call > turn && marksAgents {
						e.Facts.Agent = &schema.Agent{ID: fmt.Sprint(source == schema.SourceStream, turn)}
					}
				})
			}
		}
		add(schema.Stop, func(*schema.Event) {})
	}
	return events
}

func TestEachTurnCountsOnceInAnyOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		all, ids := []int{0, 1, 2, 3}, rapid.Bool().Draw(t, "turn ids")
		// Hooks were wired at some turn; a stream covers the last run only, and may be read long after.
		late := time.Duration(rapid.IntRange(0, 1).Draw(t, "late")) * time.Hour
		queues := [][]schema.Event{
			account(schema.SourceHook, all[rapid.IntRange(0, 4).Draw(t, "wired"):], ids, rapid.Bool().Draw(t, "hooks mark agents"), 0),
			account(schema.SourceTranscript, all, ids, true, 0),
			account(schema.SourceStream, all[rapid.IntRange(0, 4).Draw(t, "streamed"):], ids, true, late),
		}
		l := newLog(t)
		for {
			if queues = slices.DeleteFunc(queues, func(q []schema.Event) bool { return len(q) == 0 }); len(queues) == 0 {
				break
			}
			i := rapid.IntRange(0, len(queues)-1).Draw(t, "next")
			l.add(queues[i][0])
			queues[i] = queues[i][1:]
		}
		if list := sessions.List(l, sessions.Filter{}); len(list) != 1 || list[0].Prompts != 4 || list[0].ToolCalls != 18 || len(list[0].Subagents) != 4 {
			t.Fatalf("want one session with 4 prompts, 18 calls and 4 subagents; got %+v", list)
		}
	})
}

// Hooks that were delivered late share neither ids nor times with the transcript, whose last turn they missed.
func TestAnExtraTurnDoesNotShiftThePairs(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	for _, e := range slices.Concat(
		account(schema.SourceHook, []int{0, 1}, false, false, time.Hour),
		account(schema.SourceTranscript, []int{0, 1, 2}, false, false, 0),
	) {
		l.add(e)
	}
	if list := sessions.List(l, sessions.Filter{}); len(list) != 1 || list[0].Prompts != 3 || list[0].ToolCalls != 3+4+5 {
		t.Errorf("want one session with 3 prompts and 12 calls; got %+v", list)
	}
}

func TestFindTakesEitherIDOrItsStart(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	for _, name := range []string{"run", "run-2", "run-30"} {
		l.add(event(schema.SourceHook, name, schema.SessionStart, noon))
	}
	for text, want := range map[string]string{"run": "run", "run-3": "run-30", schema.SessionID(schema.Claude, "run-2")[:8]: "run-2"} {
		if found, err := sessions.Find(l, text); err != nil || found.Name != want {
			t.Errorf("%q found %q, %v", text, found.Name, err)
		}
	}
	for text, want := range map[string]error{"run-": sessions.ErrAmbiguous, "walk": sessions.ErrUnknown, "": sessions.ErrUnknown} {
		if _, err := sessions.Find(l, text); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", text, err, want)
		}
	}
}

func TestListGivesTheLatestFirst(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	for _, e := range []struct {
		name    string
		minutes int
	}{{"a", 0}, {"b", 10}, {"c", 50}, {"d", 30}, {"a", 200}, {"e", -5000}} {
		l.add(event(schema.SourceTranscript, e.name, schema.PromptSubmit, noon.Add(time.Duration(e.minutes)*time.Minute)))
	}
	for want, filter := range map[string]sessions.Filter{"acdbe": {}, "ac": {Limit: 2}, "acd": {Since: noon.Add(20 * time.Minute)}, "abe": {Until: noon.Add(20 * time.Minute)}} {
		got := ""
		for _, session := range sessions.List(l, filter) {
			got += session.Name
		}
		if got != want {
			t.Errorf("%+v listed %s, want %s", filter, got, want)
		}
	}
}

func TestRunsSkipLongStretchesOfOthers(t *testing.T) {
	t.Parallel()
	l := newLog(t)
	for _, others := range []int{3, 500, 0} {
		l.add(event(schema.SourceHook, "mine", schema.ShellBefore, noon))
		for range others {
			l.add(event(schema.SourceHook, "other", schema.ShellBefore, noon))
		}
	}
	if got := sessions.Runs(l, origin, schema.SessionID(schema.Claude, "mine")); !slices.Equal(got, []sessions.Run{{1, 5}, {506, 506}}) {
		t.Errorf("the runs are %v", got)
	}
}
