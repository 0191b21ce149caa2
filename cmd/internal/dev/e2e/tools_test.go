//go:build e2e

package e2e

import (
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

func TestAMonitorsOutputIsMasked(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Setup()
	token := "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	w.Put("ci.yml", "name: nightly\ngithub: "+token+"\n")
	// The client passes a monitor's output on between two steps of a turn.
	s := w.Run(rig.Claude, "Watch the build",
		rig.Tool("Monitor", rig.Args{"command": "cat ci.yml", "description": "build", "timeout_ms": 20_000}),
		rig.Shell("sleep 3"), rig.Shell("true"), rig.Say("Done."))

	if s.Requests().Mention(token) {
		t.Error("the token reached the model")
	}
	if !s.Requests().Mention("github: [REDACTED:github-token:") {
		t.Error("the model did not get the masked output")
	}
	w.CheckReplay()
}

func TestCodexGetsNoShellToTypeInto(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Setup()
	s := w.Run(rig.Codex, "Look around", rig.Tool("exec_command", rig.Args{"cmd": "bash", "tty": true}), rig.Say("Done."))
	if !s.Requests().Mention("rule=open-shell") {
		t.Error("the bare shell was not refused")
	}
	w.CheckReplay()
}
