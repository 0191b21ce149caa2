//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

type recordedSessions struct {
	Sessions []struct {
		Session   string `json:"session"`
		Provider  string `json:"provider"`
		Prompts   int    `json:"prompts"`
		ToolCalls int    `json:"tool_calls"`
		Failures  int    `json:"failures"`
	} `json:"sessions"`
}

func TestAHookedSessionCountsEachCallOnce(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		first := w.Run(client, "Fix the cart",
			rig.Shell("echo checking; exit 3"),
			rig.Write("cart.txt", "total 2\n"),
			rig.Edit("cart.txt", "total 2", "total 3"),
			rig.Say("Fixed."),
		)
		w.CheckSpend()
		var list recordedSessions
		w.Query(&list, "sessions")
		if len(list.Sessions) != 1 {
			t.Fatalf("want one session, got %+v", list)
		}
		if s := list.Sessions[0]; s.Session != first.ID() || s.Provider != string(client) ||
			s.Prompts != 1 || s.ToolCalls != 3 || s.Failures != 1 {
			t.Errorf("want session %s with 1 prompt and 3 calls, of which 1 failed; got %+v", first.ID(), s)
		}
		w.CheckReplay()
	})
}

func TestSetupImportsTheHistoryOfEveryClient(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	served := map[rig.Client]rig.Tokens{}
	for _, client := range rig.Clients {
		served[client] = w.Run(client, "Look for marzipan", rig.Shell("ls"), rig.Say("None.")).Requests().Served()
	}
	w.Setup()
	w.CheckSpend()
	for client, want := range served {
		if got, err := w.Spend("--provider", string(client)); err != nil || got != want {
			t.Errorf("%s spent %+v (%v), want %+v", client, got, err, want)
		}
	}
	var live recordedSessions
	w.Query(&live, "presence")
	if len(live.Sessions) > 0 {
		t.Errorf("history counts as live: %+v", live)
	}
	if found := w.Harness("search", "marzipan", "--in", "prompt"); strings.Count(found, "Look for marzipan") != len(rig.Clients) {
		t.Errorf("want each client's prompt once:\n%s", found)
	}

	w.Sh("cd ~ && rm -r .claude/projects .codex/sessions .gemini/tmp")
	w.Harness("import")
	w.CheckSpend()
	w.CheckReplay()
}

func TestASecondSessionIsToldWhereTheFirstStopped(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Put("test.sh", "echo '--- FAIL: TestTotal'; exit 1\n")
	w.Setup()
	w.Run(rig.Claude, "Make the cart add up repeated items", rig.Write("cart.txt", "total 2\n"), rig.Shell("sh test.sh"), rig.Say("Not yet."))

	opening := w.Run(rig.Claude, "Go on").Requests()[:1]
	for _, fact := range []string{"Make the cart add up repeated items", "Changed files: cart.txt", "sh test.sh", "FAIL: TestTotal"} {
		if !opening.Mention(fact) {
			t.Errorf("the first request does not hold %q", fact)
		}
	}
	w.CheckReplay()
}

func TestDemo(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	demo := filepath.Join(w.Root, "demo")
	w.Put(filepath.Join(demo, ".keep"), "")
	cmd := exec.Command("go", "run", "../demo", demo)
	out := w.LaunchCommand(cmd).Must()
	for _, want := range []string{
		"waiting", "repeat-failure", "ran out of quota", "claude-sonnet-4-6", "secret-access", "Replay verified", "bin/harness ui",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("the demo does not show %q:\n%s", want, out)
		}
	}
}
