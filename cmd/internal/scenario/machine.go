package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/daemon"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// Machine is a scratch user with the real binaries, for tests that a script
// cannot express. Its methods may be called from many goroutines.
type Machine struct {
	t testing.TB
	// Bin holds the binaries, Home is the harness home, and Dir is where commands run.
	Bin, Home, Dir string
	// Env is the whole environment.
	Env []string
}

// NewMachine makes a machine whose daemon is stopped when the test ends.
func NewMachine(t testing.TB, bin string) *Machine {
	t.Helper()
	user := t.TempDir()
	m := &Machine{t: t, Bin: bin, Home: filepath.Join(user, ".harness"), Dir: filepath.Join(user, "shop")}
	m.Env = []string{"HOME=" + user, "USER=dev", "PATH=" + os.Getenv("PATH"), "HARNESS_HOOK_WAIT=" + patience}
	if err := os.Mkdir(m.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := daemon.Stop(context.Background(), wire.Home(m.Home)); err != nil {
			t.Error(err)
		}
	})
	return m
}

// Command prepares one of the two binaries.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(m.Bin, program), args...)
	cmd.Dir, cmd.Env = m.Dir, append([]string{"HARNESS_HOME=" + m.Home}, m.Env...)
	return cmd
}

// Run runs harness and returns its stdout. The error holds its stderr.
func (m *Machine) Run(args ...string) (string, error) {
	cmd, stderr := m.Command("harness", args...), new(strings.Builder)
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("harness %s: %w: %s", strings.Join(args, " "), err, stderr)
	}
	return string(out), err
}

// MustRun is Run for a command that must succeed. Call it from the test's own goroutine.
func (m *Machine) MustRun(args ...string) string {
	m.t.Helper()
	out, err := m.Run(args...)
	if err != nil {
		messages, _ := os.ReadFile(wire.Home(m.Home).DaemonLog())
		m.t.Fatalf("%v\n%s\n%s", err, out, messages)
	}
	return out
}

// Hook sends a payload, and fails the test unless the hook exits 0 with JSON.
func (m *Machine) Hook(provider, payload string) (reply string) {
	m.t.Helper()
	cmd := m.Command("harness-hook", provider)
	cmd.Stdin = strings.NewReader(payload)
	out, err := cmd.Output()
	if err != nil || !json.Valid(out) {
		m.t.Errorf("the hook answered %q: %v", out, err)
	}
	return strings.TrimSpace(string(out))
}

// Shell has Claude Code ask to run a command, which is only ever judged.
func (m *Machine) Shell(session, call, command string) (reply string) {
	m.t.Helper()
	p := payload{"hook_event_name": "PreToolUse", "session_id": session, "tool_use_id": call, "cwd": m.Dir}
	data, err := json.Marshal(p.with(shellCall("claude", command)))
	if err != nil {
		m.t.Error(err)
	}
	return m.Hook("claude", string(data))
}

// Events returns what `harness events` prints with these arguments.
func (m *Machine) Events(args ...string) []schema.JSONEvent {
	m.t.Helper()
	var all []schema.JSONEvent
	for line := range strings.Lines(m.MustRun(append([]string{"events"}, args...)...)) {
		var e schema.JSONEvent
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			m.t.Fatalf("%v in %s", err, line)
		}
		all = append(all, e)
	}
	return all
}

// KillDaemon kills this machine's daemon outright, and reports whether there was one.
func (m *Machine) KillDaemon() bool {
	status, err := daemon.Check(wire.Home(m.Home))
	if err != nil || !status.Running || status.PID <= 0 {
		return false
	}
	process, err := os.FindProcess(status.PID)
	return err == nil && process.Kill() == nil
}
