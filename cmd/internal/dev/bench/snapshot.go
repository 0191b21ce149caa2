package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// measureSnapshot times the whole hook at each end of a turn, in a large repository with some uncommitted work.
func measureSnapshot(b *bench) error {
	home, err := b.home()
	if err != nil {
		return err
	}
	files := b.scaled(50_000, 5000)
	if err := makeLargeRepository(home, files); err != nil {
		return err
	}
	turnHook := func(event, fields string) action {
		return piped(home, func() string { return payload(home.Repo, "turns", event, fields) }, "", "harness-hook", "claude")
	}
	prompt, stop := turnHook("UserPromptSubmit", `"prompt":"Go on"`), turnHook("Stop", `"stop_hook_active":false`)
	// Each turn runs a script that writes a file, which is the most that the end of a turn has to work out.
	scriptCall := func() string { return shellCall(home, "turns", fmt.Sprint("./generate ", calls.Load())) }
	script := piped(home, scriptCall, "", "harness-hook", "claude")
	generate := func() error { return home.WriteFile(sourceFile(0), fmt.Sprintln("generated", calls.Load())) }
	status := command(home, "", "git", "--no-optional-locks", "status", "--porcelain")
	times, err := inOrder(b.scaled(30, 5), prompt, script, generate, stop, status)
	if err != nil {
		return err
	}
	baseline := times[4].median()
	b.atMost(fmt.Sprintf("Snapshot at the start of a turn, against `git status` on %d files", files), times[0].median(), baseline, 2)
	b.atMost("Snapshot at the end of a turn that ran a script, against the same", times[3].median(), baseline, 2)

	store := filepath.Join(home.HarnessHome, "snapshots")
	before, err := diskBytes(store)
	wasSaved := command(home, sourceFile(0), "harness", "diff", "turns", "--turn", "1")
	if err := errors.Join(err, prompt(), script(), stop(), wasSaved()); err != nil {
		return err
	}
	after, err := diskBytes(store)
	b.under("Snapshots stored by a turn that changes nothing", float64(after-before), 1, "bytes")
	return err
}

func sourceFile(n int) string { return fmt.Sprintf("src/p%d/f%d.go", n/50, n) }

// makeLargeRepository commits some files, and then changes twenty of them.
func makeLargeRepository(home *rig.Sandbox, files int) error {
	write := func(count int, text string) error {
		for n := range count {
			if err := home.WriteFile(sourceFile(n), fmt.Sprintln(text, n)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := write(files, "package"); err != nil {
		return err
	}
	// Git reads again every file that is as young as its index.
	time.Sleep(time.Second)
	_, err := home.Output("sh", "-c", "git add . && git -c gc.auto=0 commit -qm 'Add the sources'")
	return errors.Join(err, write(20, "changed"))
}
