package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

// bin holds harness and harness-hook, built once for all tests.
var bin string

func TestMain(m *testing.M) {
	code, err := withBinaries(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func withBinaries(m *testing.M) (code int, err error) {
	if bin, err = os.MkdirTemp("", "harness-bin-"); err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, ".", "../harness-hook")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("build the binaries: %w\n%s", err, out)
	}
	return m.Run(), nil
}

// TestScripts runs testdata/TOPIC/NAME.txtar as TestScripts/TOPIC/NAME.
func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	previous := ""
	for _, script := range scripts {
		if dir := filepath.Dir(script); dir != previous {
			previous = dir
			t.Run(filepath.Base(dir), func(t *testing.T) {
				t.Parallel()
				scenario.Run(t, bin, dir)
			})
		}
	}
}
