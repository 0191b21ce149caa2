package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// The gate waits without using the processor, so that only harness's own waiting can slow the hooks.
const waitingGate = `{"grind": {"enabled": true, "testCommand":
	["sh", "-c", "touch ~/running; until [ -e ~/finish ]; do sleep 1; done; exit 1"]}}`

func measureGate(b *bench) error {
	busy, err := b.home()
	if err != nil {
		return err
	}
	idle, err := b.home()
	if err != nil {
		return err
	}
	if err := errors.Join(busy.WriteFile(filepath.Join(busy.HarnessHome, "config.json"), waitingGate),
		idle.WriteFile(filepath.Join(idle.HarnessHome, "config.json"), waitingGate), busy.WriteFile("changed.txt", "x")); err != nil {
		return err
	}
	var stop errgroup.Group
	stop.Go(piped(busy, func() string { return payload(busy.Repo, "gated", "Stop", `"stop_hook_active":false`) },
		"rule=test", "harness-hook", "claude"))
	finish := func() error { return errors.Join(busy.WriteFile(filepath.Join(busy.Home, "finish"), ""), stop.Wait()) }
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(busy.Home, "running")); err == nil {
			break
		} else if time.Since(began) > time.Minute {
			return errors.Join(errors.New("the gate never started"), finish())
		}
	}
	times, err := interleave(b.scaled(1000, 20), b.hook(busy), b.hook(idle))
	if err = errors.Join(err, finish()); err != nil {
		return err
	}
	b.atMost("Hook while another session's gate runs, against an ordinary hook", times[0].median(), times[1].median(), 1.2)
	return nil
}
