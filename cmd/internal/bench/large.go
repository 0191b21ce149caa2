package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/harness/harness/cmd/internal/rig"
)

// A largeHome holds a million events, at full scale.
type largeHome struct {
	*rig.Sandbox `json:"-"`
	Events       int
}

// million returns the large home, which all measures share. Its daemon is stopped between them.
func (b *bench) million() (*largeHome, error) {
	if b.large != nil {
		return b.large, nil
	}
	events := b.scaled(1_000_000, 5000)
	dir := filepath.Join(b.dir, fmt.Sprint("home-", events))
	if err := os.RemoveAll(dir + "-user"); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir+"-user", 0o700); err != nil {
		return nil, err
	}
	user, err := rig.SandboxAt(dir + "-user")
	if err != nil {
		return nil, err
	}
	user.HarnessHome = dir
	user.Env = append(user.Env, "HARNESS_HOME="+dir)
	b.large = &largeHome{Sandbox: user}
	return b.large, remembered(dir, b.large, func() error { return b.fill(b.large, events) })
}

func (b *bench) fill(home *largeHome, events int) error {
	const bytesPerEvent = 1900
	h, err := b.history(events * bytesPerEvent)
	if err != nil {
		return err
	}
	if _, err := home.Output("harness", "import", h.Dir); err != nil {
		return err
	}
	report, err := replayed(home.Sandbox)
	home.Events = report.Events
	return err
}
