package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

func TestRacingHooksStartOneDaemon(t *testing.T) {
	t.Parallel()
	m := scenario.NewMachine(t, bin)
	var hooks sync.WaitGroup
	for i := range 32 {
		hooks.Go(func() { m.Shell(fmt.Sprint("s", i), "call", "ls") })
	}
	hooks.Wait()
	modes := map[string]int{}
	for _, e := range m.Events("--kind", "shell") {
		modes[string(e.Decision.Mode)]++
	}
	if modes["live"] != 32 {
		t.Errorf("decisions by mode: %v, want 32 live", modes)
	}
	if created := m.Events("--kind", "origin.created"); len(created) != 1 {
		t.Errorf("%d origins were created", len(created))
	}
}

func TestParallelSessionsLoseAndDoubleNothingAcrossAKill(t *testing.T) {
	t.Parallel()
	const sessions, calls = 32, 50
	m := scenario.NewMachine(t, bin)
	var hooks sync.WaitGroup
	for s := range sessions {
		hooks.Go(func() {
			for c := range calls {
				if s == 0 && c == calls/2 && !m.KillDaemon() {
					t.Error("there was no daemon to kill")
				}
				m.Shell(fmt.Sprint("s", s), fmt.Sprint("c", c), "ls")
			}
		})
	}
	hooks.Wait()
	logged := map[string]int{}
	events := m.Events("--kind", "shell")
	for _, e := range events {
		logged[e.Session+"/"+e.Body.Tool.Call]++
	}
	if len(events) != sessions*calls || len(logged) != sessions*calls {
		t.Errorf("%d events for %d distinct calls, want %d of each", len(events), len(logged), sessions*calls)
	}
	m.MustRun("replay")
}

func TestReplayNamesTheEventWithAFlippedByte(t *testing.T) {
	t.Parallel()
	for _, running := range []bool{true, false} {
		m := scenario.NewMachine(t, bin)
		for _, call := range []string{"first", "the-victim", "last"} {
			m.Shell("s", call, "ls")
		}
		victim := m.Events("--kind", "shell")[1]
		if !running {
			m.MustRun("daemon", "stop")
		}
		flip(t, filepath.Join(m.HarnessHome, "log"), "the-victim")

		out, err := m.Run("replay", "--json")
		var report struct {
			OK       bool
			BadEvent string `json:"bad_event"`
		}
		exit, failed := errors.AsType[*exec.ExitError](err)
		if !failed || exit.ExitCode() != 1 || json.Unmarshal([]byte(out), &report) != nil {
			t.Fatalf("replay: %v\n%s", err, out)
		}
		if want := fmt.Sprintf("%s:%d", victim.Origin, victim.Seq); report.OK || report.BadEvent != want {
			t.Errorf("with the daemon running %v, replay said %s; want the bad event %s", running, out, want)
		}
		if reply := m.Shell("s", "after", "sudo reboot"); !strings.Contains(reply, "rule=machine-control") {
			t.Errorf("on a damaged log the floor answered %s", reply)
		}
	}
}

// flip changes one bit of the first place under dir that holds text.
func flip(t *testing.T, dir, text string) {
	t.Helper()
	found := false
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || found {
			return err
		}
		data, err := os.ReadFile(path)
		if at := strings.Index(string(data), text); err == nil && at >= 0 {
			found, data[at] = true, data[at]^1
			return os.WriteFile(path, data, 0o600)
		}
		return err
	})
	if err != nil || !found {
		t.Fatalf("%q was not found under %s: %v", text, dir, err)
	}
}
