package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

// background is a program that the test may kill and start again.
type background struct {
	t       *testing.T
	command func() *exec.Cmd
	cmd     *exec.Cmd
	out     *bufio.Reader
}

func startBackground(t *testing.T, command func() *exec.Cmd) *background {
	t.Helper()
	b := &background{t: t, command: command}
	b.start()
	t.Cleanup(b.kill)
	return b
}

func (b *background) start() {
	b.t.Helper()
	b.cmd = b.command()
	out, err := b.cmd.StdoutPipe()
	if err == nil {
		err = b.cmd.Start()
	}
	if err != nil {
		b.t.Fatal(err)
	}
	b.out = bufio.NewReader(out)
}

func (b *background) line() string {
	b.t.Helper()
	line, err := b.out.ReadString('\n')
	if err != nil {
		b.t.Fatalf("%s has ended: %v", b.cmd, err)
	}
	return line
}

func (b *background) kill() {
	if b.cmd.ProcessState == nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
	}
}

func listenOnLoopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

var portsTaken atomic.Int64

// freeAddress is below the ports that outgoing connections take, so that it stays free while its server is down.
func freeAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10000+(os.Getpid()*50+int(portsTaken.Add(1)))%10000)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

// cable relays connections to a server, and can be cut.
type cable struct {
	net.Listener
	mu    sync.Mutex
	conns []net.Conn
}

func layCable(t *testing.T, to string) *cable {
	c := &cable{Listener: listenOnLoopback(t)}
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			c.mu.Lock()
			c.conns = append(c.conns, near, far)
			c.mu.Unlock()
			for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
				go func() {
					_, _ = io.Copy(ends[0], ends[1])
					_ = ends[0].Close()
				}()
			}
		}
	}()
	return c
}

func (c *cable) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
}

// team is a hub, and machines that are clones of one project.
type team struct {
	t        *testing.T
	keeper   *scenario.Machine
	hub      *background
	cable    *cable
	machines []*scenario.Machine
}

func newTeam(t *testing.T) *team {
	t.Helper()
	address := freeAddress(t)
	team := &team{t: t, keeper: scenario.NewMachine(t, bin), cable: layCable(t, address)}
	team.serve("--listen", address, "--advertise", team.cable.Addr().String())
	return team
}

func (team *team) serve(args ...string) {
	team.t.Helper()
	team.hub = startBackground(team.t, func() *exec.Cmd {
		return team.keeper.Command("harness", append([]string{"hub", "serve"}, args...)...)
	})
	team.hub.line()
}

func (team *team) invite() string {
	team.t.Helper()
	return strings.TrimSpace(team.keeper.MustRun("hub", "invite", fmt.Sprint("machine-", len(team.machines))))
}

func (team *team) clone() *scenario.Machine {
	team.t.Helper()
	m := scenario.NewMachine(team.t, bin)
	if _, err := m.Output("git", "remote", "add", "origin", "https://example.test/team/shop.git"); err != nil {
		team.t.Fatal(err)
	}
	return m
}

// join adds a machine of the given operator, which shares with these arguments unless there are none.
func (team *team) join(operator string, share ...string) *scenario.Machine {
	team.t.Helper()
	m := team.clone()
	m.Env = append(m.Env, "USER="+operator)
	m.MustRun("sync", "join", team.invite())
	if len(share) > 0 {
		m.MustRun(append([]string{"sync"}, share...)...)
	}
	team.machines = append(team.machines, m)
	return m
}

// syncAndCompare syncs every machine, and requires their replays to pass and to agree.
func (team *team) syncAndCompare() {
	team.t.Helper()
	for range 2 {
		for _, m := range team.machines {
			m.MustRun("sync", "now")
		}
	}
	var first string
	for i, m := range team.machines {
		report := replayOf(team.t, m)
		if i == 0 {
			first = report.SharedDigest
		} else if report.SharedDigest != first {
			team.t.Fatalf("the shared digest of machine %d differs from the first's", i)
		}
	}
}

type replayed struct {
	SharedDigest string `json:"shared_digest"`
	Decisions    struct{ Checked, Differ, Unverifiable int }
}

func replayOf(t *testing.T, m *scenario.Machine) (report replayed) {
	t.Helper()
	if err := json.Unmarshal([]byte(m.MustRun("replay", "--json")), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

// claude sends one of Claude Code's hooks; fields are the event's own members.
func claude(m *scenario.Machine, session, event, fields string) string {
	return m.Send("claude", fmt.Sprintf(`{"session_id":%q,"cwd":%q,"hook_event_name":%q,%s}`, session, m.Repo, event, fields))
}

func prompt(m *scenario.Machine, session, text string) string {
	return claude(m, session, "UserPromptSubmit", fmt.Sprintf(`"prompt":%q`, text))
}

func edit(m *scenario.Machine, session, event, file string) string {
	return claude(m, session, event, fmt.Sprintf(
		`"tool_name":"Write","tool_input":{"file_path":%q,"content":"x"},"tool_response":{"success":true}`, m.Repo+"/"+file))
}
