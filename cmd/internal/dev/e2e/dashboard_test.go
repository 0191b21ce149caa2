//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// hostilePrompt would run a script, ring a terminal and be a formula, if anything took it for more than text.
const hostilePrompt = "=1+1 <img src=x onerror=\"document.title='taken'\"><b>bold</b> \x1b[31m"

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs chromium on PATH:", err)
	}
	script, err := filepath.Abs("testdata/dashboard.mjs")
	if err != nil {
		t.Fatal(err)
	}
	w := rig.New(t)
	browse := func(url, part string) {
		t.Helper()
		cmd := w.Command("node", script, chromium, url, part, hostilePrompt)
		cmd.Env = append(cmd.Env, "NODE_PATH="+filepath.Dir(browserPrograms))
		w.LaunchCommand(cmd).Must()
	}
	w.Put(filepath.Join(w.HarnessHome, "config.json"), `{"budget": {"dayUsd": 50}}`)
	w.Setup()
	ui := w.Launch("harness", "ui", "--no-open")
	ui.AwaitOutput("\n")
	url := strings.TrimSpace(ui.Stdout())
	browse(url, "empty")

	w.Run(rig.Claude, hostilePrompt,
		rig.Delegate("Count the files", rig.Shell("echo delegated"), rig.Say("Two.")),
		rig.Read(".netrc"),
		rig.Write("cart.txt", "total 3\n"),
		rig.Say("Done.").Costing(rig.Tokens{Output: 1_000_000}),
	)
	w.CheckSpend()
	browse(url, "recorded")
	w.CheckReplay()
}
