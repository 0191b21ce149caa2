package decide_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

type cleaner interface {
	Fatal(...any)
	Cleanup(func())
}

// fleet is several machines that share one project, and see each other's events at once.
type fleet struct {
	store *projections.Store
	logs  map[string][]*schema.Event
	now   schema.Time
}

func continuityStore(t cleaner) *projections.Store {
	views := []projections.View{projects.View, sessions.View, presence.View, stagnation.View, handoff.View, trust.View, memory.View}
	store, err := projections.Open("", views...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func newFleet(t cleaner) *fleet {
	f := &fleet{continuityStore(t), map[string][]*schema.Event{}, schema.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	for _, machine := range [][2]string{{"laptop", "dev"}, {"desktop", "dev"}, {"stranger", "other"}} {
		e := &schema.Event{Header: schema.Header{Kind: schema.OriginCreated, Source: schema.SourceHarness}}
		e.Facts.Identity = &schema.Identity{Operator: machine[1], Host: machine[0]}
		f.log(machine[0], e)
	}
	return f
}

// log decides an event if it is a hook's, folds it, and returns what the agent was told.
func (f *fleet) log(origin string, e *schema.Event) (told string) {
	f.now = f.now.Add(time.Second)
	e.Origin, e.Seq, e.Position = origin, uint64(len(f.logs[origin])+1), uint64(len(f.logs[origin])+1)
	if e.Time, e.Recorded = cmp.Or(e.Time, f.now), f.now; e.Source == schema.SourceHook {
		e.Facts.Hook = &schema.Hook{Can: schema.CanContext}
		outcome := decide.Decide(policy.Default(), f.store, e)
		e.Facts.Decision, told = &outcome.Decision, outcome.Text
	}
	f.logs[origin] = append(f.logs[origin], e)
	f.store.Apply(e)
	return told
}

// hook logs an event of the session "ORIGIN/NAME". detail is its prompt, file or command.
func (f *fleet) hook(session string, kind schema.Kind, detail string) string {
	return f.report(schema.SourceHook, session, kind, detail)
}

func (f *fleet) report(source schema.Source, session string, kind schema.Kind, detail string) string {
	origin, name, _ := strings.Cut(session, "/")
	e := &schema.Event{Header: schema.Header{
		Kind: kind, Source: source, Provider: schema.Claude, Project: "shop", Worktree: origin + "-shop", Session: name,
	}}
	e.Facts.SessionName, e.Facts.Git = name, &schema.Git{Branch: "main", Head: "c0ffee"}
	switch kind {
	case schema.PromptSubmit:
		e.Text.Prompt = detail
	case schema.ToolBefore, schema.EditAfter:
		e.Facts.Tool = &schema.Tool{Class: schema.ToolWrite, Files: []schema.File{{Path: detail}}}
	case schema.ShellAfter, schema.ToolFailure:
		e.Facts.Tool, e.Text.Command = &schema.Tool{Class: schema.ToolShell, CommandID: detail, Exit: new(0)}, detail
		if e.Facts.Effect = (&schema.Effect{Check: detail == "make test"}); kind == schema.ToolFailure {
			e.Facts.Effect.Failure = "same"
		}
	}
	return f.log(origin, e)
}

func (f *fleet) work(session, goal, file string) {
	f.hook(session, schema.SessionStart, "")
	f.hook(session, schema.PromptSubmit, goal)
	f.hook(session, schema.EditAfter, file)
	f.hook(session, schema.SessionEnd, "")
}

func (f *fleet) grant(kind schema.Kind, trusted schema.Trusted) {
	e := &schema.Event{Header: schema.Header{Kind: kind, Source: schema.SourceOperator}}
	e.Facts.Trusted = &trusted
	f.log("laptop", e)
}

func wantTold(t *testing.T, told, part string, want bool) {
	t.Helper()
	if strings.Contains(told, part) != want {
		t.Errorf("holding %q should be %v of:\n%s", part, want, told)
	}
}

func TestHandoffFollowsItsOperatorThereAndBack(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.work("laptop/a", "Mend the cart", "cart.go")
	f.work("desktop/b", "continue", "tax.go")
	told := f.hook("laptop/c", schema.SessionStart, "")
	wantTold(t, told, "on the machine desktop", true)
	wantTold(t, told, "Goal: Mend the cart\n- Changed files: tax.go, cart.go", true)
}

func TestAnotherOperatorsWordsWaitForApproval(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.work("stranger/a", "Their goal", "cart.go")
	f.log("stranger", memory.Add("shop", "nonce", schema.Memory{Plane: schema.PlaneProject}, schema.MemoryBody{Text: "Their memory"}))
	wantTold(t, f.hook("laptop/b", schema.SessionStart, ""), "Their", false)

	f.grant(schema.TrustAdded, schema.Trusted{Operator: "other"})
	told := f.hook("laptop/c", schema.SessionStart, "")
	wantTold(t, told, "Their goal", true)
	wantTold(t, told, "Their memory", true)
	wantTold(t, f.hook("desktop/d", schema.SessionStart, ""), "Their", false)

	// Taking it back also reaches what a session here had inherited.
	f.hook("laptop/c", schema.EditAfter, "mine.go")
	f.hook("laptop/c", schema.SessionEnd, "")
	f.grant(schema.TrustRemoved, schema.Trusted{Operator: "other"})
	told = f.hook("laptop/e", schema.SessionStart, "")
	wantTold(t, told, "mine.go", true)
	wantTold(t, told, "Their", false)

	f.grant(schema.TrustAdded, schema.Trusted{Handoff: "a"})
	told = f.hook("laptop/f", schema.SessionStart, "")
	wantTold(t, told, "Their goal", true)
	wantTold(t, told, "Their memory", false)
}

func TestEditOnAnotherMachineIsToldOnce(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.hook("stranger/a", schema.EditAfter, "cart.go")
	f.hook("stranger/a", schema.EditAfter, "tax.go")
	wantTold(t, f.hook("laptop/b", schema.ToolBefore, "cart.go"), "claude session a on the machine stranger", true)
	wantTold(t, f.hook("laptop/b", schema.EditAfter, "cart.go"), "heads-up", false)
	f.now = f.now.Add(presence.ClaimLife)
	wantTold(t, f.hook("laptop/b", schema.ToolBefore, "tax.go"), "heads-up", false)
}

func TestNoProgressTakesFortyCallsWithoutAChange(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	idle := func(calls int) (told string) {
		for range calls {
			told += f.hook("laptop/a", schema.ShellAfter, "ls")
		}
		return told
	}
	f.hook("laptop/a", schema.ToolFailure, "grep x")
	wantTold(t, idle(45), "no-progress", false)
	f.hook("laptop/a", schema.ToolFailure, "make test")
	wantTold(t, idle(39), "no-progress", false)
	f.hook("laptop/a", schema.EditAfter, "cart.go")
	wantTold(t, idle(39), "no-progress", false)
	wantTold(t, idle(1), "no-progress", true)
	wantTold(t, idle(5), "no-progress", false)
	open := len(stagnation.Open(f.store, 0))
	f.hook("laptop/a", schema.PromptSubmit, "Something else")
	if wantTold(t, idle(45), "no-progress", false); open != 1 || len(stagnation.Open(f.store, 0)) != 0 {
		t.Errorf("%d findings were open, and a new prompt left %v", open, stagnation.Open(f.store, 0))
	}
}

func TestImportedWorkIsNeitherLiveNorStuck(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.report(schema.SourceTranscript, "laptop/a", schema.PromptSubmit, "Old goal")
	f.report(schema.SourceTranscript, "laptop/a", schema.EditAfter, "cart.go")
	for range 3 {
		f.report(schema.SourceTranscript, "laptop/a", schema.ToolFailure, "make test")
	}
	if live, open := presence.Live(f.store, f.now), stagnation.Open(f.store, 0); len(live)+len(open) > 0 {
		t.Errorf("live: %v; findings: %v", live, open)
	}
	// It has no heartbeat, yet may still be running.
	wantTold(t, f.hook("laptop/b", schema.SessionStart, ""), "Old goal", false)
	f.now = f.now.Add(presence.Silence)
	wantTold(t, f.hook("laptop/c", schema.SessionStart, ""), "Old goal", true)
}

func TestAStreamBesideHooksAddsOnlyTheAPIError(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.hook("laptop/a", schema.PromptSubmit, "Mend the cart")
	for range 2 {
		f.hook("laptop/a", schema.ToolFailure, "make test")
		f.report(schema.SourceStream, "laptop/a", schema.ToolFailure, "make test")
	}
	f.report(schema.SourceStream, "laptop/a", schema.TurnFailed, "")
	wantTold(t, f.hook("laptop/b", schema.SessionStart, ""), "stopped on an API error", true)
	f.hook("laptop/a", schema.SessionEnd, "")
	f.report(schema.SourceStream, "laptop/a", schema.Stop, "")
	if _, live := presence.Get(f.store, "laptop", "a", f.now); live || len(stagnation.Open(f.store, 0)) > 0 {
		t.Errorf("live after its end: %v; findings: %v", live, stagnation.Open(f.store, 0))
	}
}

func TestContinuityViewsConvergeInAnyOrder(t *testing.T) {
	t.Parallel()
	kinds := rapid.SampledFrom([]schema.Kind{
		schema.SessionStart, schema.SessionEnd, schema.PromptSubmit, schema.ToolBefore, schema.EditAfter, schema.EditAfter,
		schema.ShellAfter, schema.ToolFailure, schema.ToolFailure, schema.Stop, schema.TurnFailed, schema.CompactBefore,
	})
	who := rapid.SampledFrom([]string{"laptop/a", "laptop/b", "desktop/c", "desktop/a", "stranger/d"})
	digest := func(t *rapid.T, store *projections.Store) string {
		snapshot, err := store.Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		sum, err := snapshot.Digest()
		faults := projections.Faults(snapshot, []projections.View{sessions.View, presence.View, stagnation.View, handoff.View})
		if len(faults) > 0 {
			t.Fatal(faults)
		}
		if err = cmp.Or(err, snapshot.Close()); err != nil {
			t.Fatal(err)
		}
		return sum
	}
	rapid.Check(t, func(t *rapid.T) {
		f := newFleet(t)
		for range 60 {
			f.now = f.now.Add(rapid.SampledFrom([]time.Duration{0, 0, 0, 4 * time.Minute, 31 * time.Minute}).Draw(t, "pause"))
			f.hook(who.Draw(t, "session"), kinds.Draw(t, "kind"), rapid.SampledFrom([]string{"cart.go", "make test"}).Draw(t, "detail"))
		}
		other, queues := continuityStore(t), [][]*schema.Event{f.logs["laptop"], f.logs["desktop"], f.logs["stranger"]}
		for len(queues) > 0 {
			i := rapid.IntRange(0, len(queues)-1).Draw(t, "next")
			if other.Apply(queues[i][0]); rapid.Bool().Draw(t, "restart") {
				if err := cmp.Or(other.Flush(), other.Rollback()); err != nil {
					t.Fatal(err)
				}
			}
			if queues[i] = queues[i][1:]; len(queues[i]) == 0 {
				queues = slices.Delete(queues, i, i+1)
			}
		}
		if digest(t, f.store) != digest(t, other) {
			t.Fatal("the views depend on the order of arrival, or on restarts")
		}
	})
}
