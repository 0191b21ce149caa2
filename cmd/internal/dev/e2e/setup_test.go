//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

func setupHookKinds(w *rig.World) string {
	return gjson.Get(w.Harness("events"), `..#(source=="hook")#.kind`).Raw
}

func TestSetupWiresEachClientOnceHoweverOften(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		runWorld(w)
		w.Harness("setup", "--yes", "--project")
		w.Run(client, "Check twice", rig.Shell("echo same"), rig.Shell("echo same"), rig.Shell("exit 3"))
		kinds := setupHookKinds(w)
		for kind, want := range map[string]int{
			"session.start": 1, "prompt.submit": 1, "shell.before": 3, "shell.after": 2, "tool.failure": 1, "stop": 1, "client.unknown": 0,
		} {
			if strings.Count(kinds, `"`+kind+`"`) != want {
				t.Errorf("want %d of %s in %s", want, kind, kinds)
			}
		}
		w.CheckSpend()

		w.Harness("uninstall", "--yes", "--project")
		w.Harness("uninstall", "--yes")
		w.Run(client, "Alone", rig.Shell("echo alone"))
		if setupHookKinds(w) != kinds {
			t.Error("hooks still run after uninstall")
		}
	})
}

// The test plays the user, and stores the approvals that Codex's own prompt would.
func TestDoctorAgreesWithCodexOnApproval(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	runWorld(w)
	check := func(status string, hooked bool) {
		t.Helper()
		report := w.Launch("harness", "doctor", "--json").Wait().Stdout()
		w.Model.Script(rig.Codex, "Hello", rig.Say("Hello."))
		out := w.Launch("codex", "exec", "--json", "Hello").Must()
		kinds := setupHookKinds(w)
		if gjson.Get(report, `checks.#(check=="codex").status`).Str != status ||
			strings.Contains(kinds, "session.end") != hooked || strings.Contains(out, `"error"`) {
			t.Errorf("doctor says %s, the hooks gave %s, and Codex said %s", report, kinds, out)
		}
	}
	check("fail", false)

	hooks := filepath.Join(w.Home, ".codex", "hooks.json")
	config := filepath.Join(w.Home, ".codex", "config.toml")
	approvals := ""
	for event, groups := range gjson.Get(w.File(hooks), "hooks").Map() {
		name := strings.ToLower(regexp.MustCompile(`(.)([A-Z])`).ReplaceAllString(event, "${1}_$2"))
		identity := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%s,"type":"command"}]}`,
			name, groups.Get("0.hooks.0.command").Raw, groups.Get("0.hooks.0.timeout").Raw)
		approvals += fmt.Sprintf("\n[hooks.state.\"%s:%s:0:0\"]\ntrusted_hash = \"sha256:%x\"\n", hooks, name, sha256.Sum256([]byte(identity)))
	}
	w.Put(config, w.File(config)+approvals)
	check("ok", true)
}
