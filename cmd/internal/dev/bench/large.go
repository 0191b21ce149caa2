package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/harness/harness/cmd/internal/dev/rig"
	"github.com/harness/harness/events"
	"github.com/harness/harness/ingest/wire"
)

// A largeHome holds a million events, at full scale. About four in five are imported history, and the rest
// are hooks, each with its decision. Five sessions are left live.
type largeHome struct {
	*rig.Sandbox `json:"-"`
	Events       int
}

// million returns the large home, which all measures share. Its daemon is stopped between them.
func (b *bench) million() (*largeHome, error) {
	if b.large != nil {
		return b.large, nil
	}
	wanted := b.scaled(1_000_000, 5000)
	dir := filepath.Join(b.dir, fmt.Sprint("home-", wanted))
	if err := errors.Join(os.RemoveAll(dir+"-user"), os.Mkdir(dir+"-user", 0o700)); err != nil {
		return nil, err
	}
	user, err := rig.SandboxAt(dir + "-user")
	if err != nil {
		return nil, err
	}
	user.HarnessHome = dir
	user.Env = append(user.Env, "HARNESS_HOME="+dir)
	home := &largeHome{Sandbox: user}
	if err := remembered(dir, home, func() error { return b.fill(home, wanted) }); err != nil {
		return nil, errors.Join(err, home.StopDaemon())
	}
	b.large = home
	return home, nil
}

func (b *bench) fill(home *largeHome, wanted int) error {
	const historyBytesPerEvent = 1900
	h, err := b.history(wanted * 4 / 5 * historyBytesPerEvent)
	if err != nil {
		return err
	}
	if _, err := home.Output("harness", "import", h.Dir); err != nil {
		return err
	}
	if err := home.count(); err != nil {
		return err
	}
	if err := home.sendHooks(max(wanted-home.Events, wanted/10)); err != nil {
		return err
	}
	return home.count()
}

func (home *largeHome) count() error {
	return home.withLog(func(log *events.Log) error {
		home.Events = int(log.Head().Seq)
		return nil
	})
}

// withLog stops the daemon and opens its log.
func (home *largeHome) withLog(use func(*events.Log) error) error {
	if err := home.StopDaemon(); err != nil {
		return err
	}
	log, err := events.Open(home.HarnessHome, events.Options{})
	if err != nil {
		return err
	}
	return errors.Join(use(log), log.Close())
}

const (
	// hookedSession is the first of the sessions that arrive by hook.
	hookedSession   = "hooked-0"
	hooksPerSession = 500
)

// sendHooks speaks to the daemon's socket itself, since a process for each hook would take many minutes.
func (home *largeHome) sendHooks(count int) error {
	const width, leftLive = 16, 5
	if _, err := home.Spend(); err != nil { // starts the daemon in the sandbox's environment
		return err
	}
	if err := os.Setenv("HARNESS_HOOK_WAIT", time.Minute.String()); err != nil {
		return err
	}
	program := wire.ProgramAt(home.Command("harness").Path)
	sessions := (count + hooksPerSession - 1) / hooksPerSession
	var group errgroup.Group
	group.SetLimit(width)
	for n := range sessions {
		group.Go(func() error {
			for i, payload := range sessionHooks(home.Repo, n, n < sessions-leftLive) {
				request := wire.HookRequest{
					Program: program, Provider: "claude", Nonce: fmt.Sprint(n, ".", i), Dir: home.Repo,
					Env: []string{"HOME=" + home.Home}, Payload: []byte(payload), PayloadBytes: int64(len(payload)),
				}
				if op, _ := wire.Ask(wire.Home(home.HarnessHome), &request); op != wire.OpReply {
					return fmt.Errorf("the daemon answered a hook with %q", op)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// sessionHooks are those of a session that runs commands, one of which is refused.
func sessionHooks(repo string, n int, ends bool) []string {
	session := fmt.Sprint("hooked-", n)
	var all []string
	add := func(event, fields string) { all = append(all, payload(repo, session, event, fields)) }
	call := func(command string) string {
		return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q},"tool_use_id":"toolu_%d_%d"`, command, n, len(all))
	}
	add("SessionStart", `"source":"startup"`)
	add("PreToolUse", call("cat .netrc"))
	for step := 0; len(all) < hooksPerSession; step++ {
		if step%15 == 0 {
			add("UserPromptSubmit", fmt.Sprintf(`"prompt":"Make case %d of the cart's tests pass, and say what was wrong"`, step))
		}
		fields := call(fmt.Sprintf("go test ./internal/cart -run 'TestTotal/case_%d_%d' 2>&1 | tail -20", n, step))
		add("PreToolUse", fields)
		add("PostToolUse", fields+`,"tool_response":{"stdout":"ok  \tshop/internal/cart\t0.012s","stderr":""}`)
	}
	if ends {
		add("SessionEnd", `"reason":"other"`)
	}
	return all
}

func (home *largeHome) title() string { return fmt.Sprintf("%d events", home.Events) }
