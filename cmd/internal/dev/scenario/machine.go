package scenario

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/daemon"
	"github.com/harness/harness/cmd/internal/dev/rig"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// Machine is a sandbox for tests that a script cannot express. Its methods
// may be called from many goroutines, except where they say otherwise.
type Machine struct {
	*rig.Sandbox
	t testing.TB
}

// NewMachine makes a machine with the binaries in bin, which is cleared away when the test ends.
func NewMachine(t testing.TB, bin string) *Machine {
	t.Helper()
	sandbox, err := rig.NewSandbox()
	if err != nil {
		t.Fatal(err)
	}
	sandbox.Bin, sandbox.Env = bin, append(sandbox.Env, "USER=dev", "HARNESS_HOOK_WAIT="+hookWait)
	t.Cleanup(func() {
		if err := sandbox.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Machine{sandbox, t}
}

// MoveHome puts the harness home elsewhere, before it is first used.
func (m *Machine) MoveHome(dir string) {
	m.HarnessHome, m.Env = dir, append(m.Env, "HARNESS_HOME="+dir)
}

// Run runs harness and returns its stdout.
func (m *Machine) Run(args ...string) (string, error) { return m.Output("harness", args...) }

// MustRun is Run for a command that must succeed. Call it from the test's own goroutine.
func (m *Machine) MustRun(args ...string) string {
	m.t.Helper()
	out, err := m.Run(args...)
	if err != nil {
		messages, _ := os.ReadFile(wire.Home(m.HarnessHome).DaemonLog())
		m.t.Fatalf("%v\n%s", err, messages[max(0, len(messages)-2000):])
	}
	return out
}

// Send sends a payload, and fails the test unless the hook exits 0 with JSON.
func (m *Machine) Send(provider, payload string) (reply string) {
	m.t.Helper()
	out, err := m.Hook(provider, payload)
	if err != nil || !json.Valid([]byte(out)) {
		m.t.Errorf("the hook answered %q: %v", out, err)
	}
	return strings.TrimSpace(out)
}

// Shell has Claude Code ask to run a command, which is only ever judged.
func (m *Machine) Shell(session, call, command string) (reply string) {
	m.t.Helper()
	p := payload{"hook_event_name": "PreToolUse", "session_id": session, "tool_use_id": call, "cwd": m.Repo}
	data, err := json.Marshal(p.with(shellCall("claude", command)))
	if err != nil {
		m.t.Error(err)
	}
	return m.Send("claude", string(data))
}

// Events returns what `harness events` prints with these arguments. Call it from the test's own goroutine.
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
	status, err := daemon.Check(wire.Home(m.HarnessHome))
	if err != nil || !status.Running || status.PID <= 0 {
		return false
	}
	process, err := os.FindProcess(status.PID)
	return err == nil && process.Kill() == nil
}
