package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// A benchHub is `harness hub serve`, on loopback.
type benchHub struct {
	*rig.Sandbox
	process *exec.Cmd
	stop    func()
	joined  int
}

// startLines runs harness until stop is called, and gives its output.
func startLines(home *rig.Sandbox, args ...string) (cmd *exec.Cmd, lines *bufio.Reader, stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd = home.CommandContext(ctx, "harness", args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, nil, nil, err
	}
	return cmd, bufio.NewReader(out), func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}, nil
}

func (b *bench) hub() (*benchHub, error) {
	home, err := b.home()
	if err != nil {
		return nil, err
	}
	process, lines, stop, err := startLines(home, "hub", "serve", "--listen", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if _, err := lines.ReadString('\n'); err != nil {
		stop()
		return nil, fmt.Errorf("the hub did not start: %w", err)
	}
	return &benchHub{Sandbox: home, process: process, stop: stop}, nil
}

func (h *benchHub) invite() (string, error) {
	h.joined++
	token, err := h.Output("harness", "hub", "invite", fmt.Sprint("machine-", h.joined))
	return strings.TrimSpace(token), err
}

// join makes the homes members that share everything.
func (h *benchHub) join(homes ...*rig.Sandbox) error {
	for _, home := range homes {
		token, err := h.invite()
		for _, args := range [][]string{{"sync", "share", "--all"}, {"sync", "join", token}, {"sync", "now"}} {
			if err == nil {
				_, err = home.Output("harness", args...)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withHub gives a measure a hub and two homes that have not joined it yet.
func withHub(measure func(b *bench, hub *benchHub, near, far *rig.Sandbox) error) func(*bench) error {
	return func(b *bench) error {
		near, nearErr := b.home()
		far, farErr := b.home()
		if err := errors.Join(nearErr, farErr); err != nil {
			return err
		}
		hub, err := b.hub()
		if err != nil {
			return err
		}
		defer hub.stop()
		return measure(b, hub, near, far)
	}
}

func measureSyncLatency(b *bench, hub *benchHub, near, far *rig.Sandbox) error {
	alone, err := b.home()
	if err := errors.Join(err, hub.join(near, far)); err != nil {
		return err
	}
	_, lines, stop, err := startLines(far, "events", "--follow", "--kind", "shell")
	if err != nil {
		return err
	}
	defer stop()
	send := b.hook(near)
	times, err := interleave(b.scaled(200, 5), func() error {
		if err := send(); err != nil {
			return err
		}
		defer time.AfterFunc(time.Minute, stop).Stop()
		_, err := lines.ReadString('\n')
		return err
	}, b.hook(alone))
	if err == nil {
		b.atMost("A hook's event printed on another machine, against a local hook", times[0].median(), times[1].median(), 100)
	}
	return err
}

func measureSyncOffline(b *bench, hub *benchHub, joined, alone *rig.Sandbox) error {
	if err := hub.join(joined); err != nil {
		return err
	}
	hub.stop()
	times, err := interleave(b.scaled(2000, 50), b.hook(joined), b.hook(alone))
	if err == nil {
		b.atMost("Hook with the hub unreachable, against one with no hub", times[0].median(), times[1].median(), 1.05)
	}
	return err
}

func measureSyncCatchUp(b *bench, hub *benchHub, near, far *rig.Sandbox) error {
	// The history is older than the sharing, so every header travels twice: the slowest case.
	if err := b.fill(&largeHome{Sandbox: near}, b.scaled(100_000, 2000)); err != nil {
		return err
	}
	var source replayReport
	replay, err := timed(func() (err error) {
		source, err = replayed(near)
		return err
	})
	if err != nil {
		return err
	}
	push, err := timed(func() error { return hub.join(near) })
	if err != nil {
		return err
	}
	pull, err := timed(func() error { return hub.join(far) })
	if err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("Catching up %d events, against replaying them", source.Events), pull, replay, 3)
	b.note("Sending them to the hub", brief(push))
	return wantSameSpend(near, far)
}

func wantSameSpend(near, far *rig.Sandbox) error {
	sent, err := near.Spend()
	received, farErr := far.Spend()
	if err := errors.Join(err, farErr); err != nil || sent == received {
		return err
	}
	return fmt.Errorf("one machine has spent %+v, and the other has %+v", sent, received)
}
