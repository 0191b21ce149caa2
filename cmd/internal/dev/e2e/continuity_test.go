//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/capsule"
	"github.com/harness/harness/cmd/internal/dev/rig"
)

const (
	continuityGoal = "Make the cart total include the tax"
	continuityTest = "#!/bin/sh\nif grep -q tax cart.sh; then echo 'ok 1'; else echo 'not ok 1 - total_includes_tax'; exit 1; fi\n"
)

func continuityWorld(t *testing.T, w *rig.World) {
	t.Helper()
	w.Env = append(w.Env, "HARNESS_HOOK_WAIT=60s")
	w.Put("test.sh", continuityTest)
	w.Sh("git add . && git commit -qm 'Add the test'")
	w.Setup()
}

// continuityHalfDone changes a file, and leaves the test failing.
func continuityHalfDone(last rig.Step) []rig.Step {
	return []rig.Step{rig.Write("cart.sh", "echo total\n"), rig.Shell("sh test.sh"), last}
}

func continuityTold(t *testing.T, request string) {
	t.Helper()
	for _, want := range []string{continuityGoal, "Changed files: cart.sh", "sh test.sh", "total_includes_tax"} {
		if !strings.Contains(request, want) {
			t.Errorf("the model's first request lacks %q", want)
		}
	}
}

func TestCodexTakesOverWhenClaudeRunsOutOfQuota(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	continuityWorld(t, w)
	w.LeaveOpen(continuityGoal, continuityHalfDone(rig.Quota())...)

	heir := w.Run(rig.Codex, "Carry on", rig.Say("Understood."))
	request := heir.Requests()[0].Text
	continuityTold(t, request)
	first := strings.Index(request, "harness: posture")
	last := strings.LastIndex(request, "`harness memory add TEXT`")
	if first < 0 || last < first || !strings.Contains(request[first:last], "ran out of quota") {
		t.Fatalf("the request holds no whole briefing:\n%s", request)
	}
	if tokens := capsule.Tokens(request[first:last]); tokens >= 600 {
		t.Errorf("the briefing takes about %d tokens", tokens)
	}
	w.CheckReplay()
}

func TestAQuotaHandoffCarriesALongTaskAndAnEarlyDecisionWhole(t *testing.T) {
	t.Parallel()
	const decision = "We decided to round half to even, and never to use floats."
	task := continuityGoal + "."
	for rule := 1; len(task) < 1600; rule++ {
		task += fmt.Sprintf(" Rule %d: an order from region %d pays that region's own rate.", rule, rule)
	}
	w := rig.New(t)
	continuityWorld(t, w)
	first := w.Run(rig.Claude, task, rig.Write("cart.sh", "echo total\n"), rig.Say("Begun."))
	for _, prompt := range []string{decision, "Name the function total", "Leave the README alone"} {
		w.Resume(first, prompt, rig.Say("Noted."))
	}
	if code := w.StartAgain(first, "Now run the test", rig.Shell("sh test.sh"), rig.Quota()).ExitCode(); code == 0 {
		t.Fatal("the quota error did not end the client")
	}

	heir := w.Run(rig.Codex, "continue the tax work", rig.MCP("harness", "handoff_read", rig.Args{}), rig.Say("Understood."))
	requests := heir.Requests()
	continuityTold(t, requests[0].Text)
	for _, want := range []string{task, decision} {
		if n := strings.Count(requests[0].Text, want); n != 1 {
			t.Errorf("the first request holds this %d times: %s", n, want)
		}
		if n := strings.Count(requests[len(requests)-1].Text, want); n != 2 {
			t.Errorf("handoff_read did not answer with this: %s", want)
		}
	}
	w.CheckReplay()
}

func TestEachClientHandsOverToTheNext(t *testing.T) {
	t.Parallel()
	next := map[rig.Client]rig.Client{rig.Claude: rig.Claude, rig.Codex: rig.Gemini, rig.Gemini: rig.Codex}
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		continuityWorld(t, w)
		w.Run(client, continuityGoal, continuityHalfDone(rig.Say("The tax is still missing."))...)
		continuityTold(t, w.Run(next[client], "Carry on", rig.Say("Understood.")).Requests()[0].Text)

		var history struct {
			Sessions []struct {
				Prompts   int `json:"prompts"`
				ToolCalls int `json:"tool_calls"`
				Failures  int `json:"failures"`
			}
		}
		w.Harness("import")
		w.Query(&history, "sessions")
		if s := history.Sessions; len(s) != 2 || s[1].Prompts != 1 || s[1].ToolCalls != 2 || s[1].Failures != 1 {
			t.Errorf("hooks and transcripts together give %+v, want one prompt, two calls and one failure in the first of two sessions", s)
		}
		w.CheckReplay()
	})
}

// Neither has a hook for an API error, so only the transcript or the exit tells of it.
func TestClaudeTakesOverFromTheOthers(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Codex, rig.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			continuityWorld(t, w)
			if code := w.Start(client, continuityGoal, continuityHalfDone(rig.Quota())...).ExitCode(); code == 0 {
				t.Fatal("the quota error did not end the client")
			}
			continuityTold(t, w.Run(rig.Claude, "Carry on", rig.Say("Understood.")).Requests()[0].Text)
			w.CheckReplay()
		})
	}
}

func TestWorkingNeighbourIsNeverInherited(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	continuityWorld(t, w)
	busy := w.Start(rig.Claude, continuityGoal, continuityHalfDone(rig.Hang())...).Hung()
	told := w.Run(rig.Codex, "Write the changelog", rig.Say("Done.")).Requests()
	if told.Mention(continuityGoal) || told.Mention("total_includes_tax") || !told.Mention("working; editing cart.sh") {
		t.Errorf("the newcomer should hear of the neighbour's claim, and not of its work:\n%s", told[0].Text)
	}
	busy.Release()
	busy.Must()
}

func TestClientsCallTheMCPTools(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		continuityWorld(t, w)
		w.Harness("memory", "add", "Invoices round half to even")
		// With a neighbour in the worktree, only the caller's hook can tell whose call it is.
		if _, err := w.Hook("claude", `{"session_id":"neighbour","hook_event_name":"UserPromptSubmit","prompt":"Tidy up"}`); err != nil {
			t.Fatal(err)
		}
		s := w.Run(client, continuityGoal,
			rig.MCP("harness", "handoff_update", rig.Args{"next_action": "Look up the tax rate", "decisions": []string{"Tax comes last"}}),
			rig.MCP("harness", "memory_add", rig.Args{"text": "The tax rate is in rates.csv"}),
			rig.MCP("harness", "memory_search", rig.Args{"query": "invoice"}),
			rig.MCP("harness", "presence", rig.Args{}),
			rig.MCP("harness", "capsule_create", rig.Args{}),
			rig.MCP("harness", "spend", rig.Args{}),
			rig.Say("Done."))
		for _, want := range []string{"The handoff now says", "Remembered as", "(fact, project) Invoices round", "Wrote ", "This session: $"} {
			if !s.Requests().Mention(want) {
				t.Errorf("no tool answered %q", want)
			}
		}
		own := w.Harness("handoff", "--session", s.ID())
		if !strings.Contains(own, continuityGoal) || !strings.Contains(own, "Look up the tax rate") {
			t.Errorf("the note is not in the caller's slice:\n%s", own)
		}
		if resumed := w.Harness("capsule", "resume", "latest"); !strings.Contains(resumed, "Tax comes last") ||
			!strings.Contains(resumed, "rates.csv") {
			t.Errorf("the capsule lacks the decision or the memory:\n%s", resumed)
		}
		w.CheckReplay()
	})
}

func TestLargeResultIsOffloaded(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		continuityWorld(t, w)
		w.Put(w.HarnessHome+"/config.json", `{"results": {"offload": true, "maxChars": 4000}}`)
		told := w.Run(client, "Count", rig.Shell("seq 100000 101000"), rig.Say("Done.")).Requests()
		_, rest, found := strings.Cut(told[len(told)-1].Text, "`harness result ")
		if !found || told.Mention("100500") || !told.Mention("101000") {
			t.Fatalf("the model should see both ends and a reference, and not the middle")
		}
		if ref, _, _ := strings.Cut(rest, " "); !strings.Contains(w.Harness("result", ref), "100500") {
			t.Errorf("the stored result lacks the middle")
		}
	})
}

func TestStuckClientIsTold(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		continuityWorld(t, w)
		check := rig.Shell("sh test.sh")
		told := w.Run(client, continuityGoal, rig.Write("cart.sh", "echo total\n"), check, check, check, check, rig.Say("Stuck.")).Requests()
		if n := strings.Count(told[len(told)-1].Text, "stagnation (repeat-failure)"); n != 1 {
			t.Errorf("the model was told %d times", n)
		}
	})
}
