//go:build soak && linux

package soak

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestKillsUnderHooksImportAndSync(t *testing.T) {
	random := randomFor(t)
	m := newMachine(t)
	peer := newMachine(t)
	hub := newMachine(t)
	hub.serveHub()
	for name, member := range map[string]*machine{"worker": m, "peer": peer} {
		member.work(1)
		member.MustRun("sync", "join", strings.TrimSpace(hub.MustRun("hub", "invite", name)))
		member.MustRun("sync", "share", "--all")
	}

	const requests = 150
	files, history := 0, ""
	m.workWhile(func() {
		for killed := 0; killed < *kills; {
			history = m.writeHistory(files, 1, requests, func() string { return "Done." })
			files++
			importing := m.Command("harness", "import", history)
			must(t, importing.Start())
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
			victim := m
			if random.IntN(5) == 0 {
				victim = peer
			}
			if victim.KillDaemon() {
				killed++
			}
			// An import whose daemon was killed fails, and the next resumes it.
			_ = importing.Wait()
			peer.work(1)
		}
	})

	m.MustRun("import", history)
	for _, member := range []*machine{m, peer, m} {
		member.MustRun("sync", "now")
	}
	var digests [2]struct {
		Shared string `json:"shared_digest"`
	}
	for i, member := range []*machine{m, peer} {
		must(t, member.JSON(&digests[i], "replay"))
		spent, err := member.Spend()
		must(t, err)
		if want := int64(files * requests); spent.Requests != want || spent.Output != 10*want {
			t.Errorf("spend is %+v, want %d requests", spent, want)
		}
	}
	if digests[0] != digests[1] {
		t.Errorf("the shared digests differ: %v", digests)
	}
	for _, member := range []*machine{m, peer} {
		member.checkNothingLost()
	}
	t.Logf("%d kills, %d hooks, %d imported requests", *kills, len(m.answered)+len(peer.answered), files*requests)
}

func (m *machine) serveHub() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(m.t, err)
	address := listener.Addr().String()
	must(m.t, listener.Close())
	server := m.Command("harness", "hub", "serve", "--listen", address)
	must(m.t, server.Start())
	m.t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			must(m.t, conn.Close())
			return
		} else if time.Now().After(deadline) {
			m.t.Fatalf("the hub did not come up: %v", err)
		}
	}
}

func TestUpgradesWhileHooksFire(t *testing.T) {
	m, installed := newMachine(t), t.TempDir()
	built := m.Bin
	install := func() {
		for _, program := range []string{"harness", "harness-hook"} {
			staged := filepath.Join(installed, ".new")
			must(t, exec.Command("cp", filepath.Join(built, program), staged).Run())
			must(t, os.Rename(staged, filepath.Join(installed, program)))
		}
	}
	install()
	m.Bin = installed
	t.Cleanup(func() { m.Bin = built })

	daemons := map[int]bool{}
	const upgrades = 8
	m.workWhile(func() {
		for range upgrades {
			install()
			time.Sleep(300 * time.Millisecond)
			m.MustRun("status")
			var status struct{ PID int }
			must(t, m.JSON(&status, "daemon", "status"))
			daemons[status.PID] = true
		}
	})
	if len(daemons) != upgrades {
		t.Errorf("%d upgrades gave %d daemons", upgrades, len(daemons))
	}
	m.checkNothingLost()
}

func TestKillsInAHomeTooLongForASocket(t *testing.T) {
	random, m := randomFor(t), newMachine(t)
	m.MoveHome(filepath.Join(m.Root, "a home with spaces", strings.Repeat("long", 30)))
	m.workWhile(func() {
		for range 10 {
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
			m.KillDaemon()
		}
	})
	m.checkNothingLost()
	m.checkLive()
}
