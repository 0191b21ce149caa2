package rig

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/harness/harness/ingest/process"
)

// A Process is a program running in a world, in a process group of its own that ends with the test.
type Process struct {
	Cmd *exec.Cmd

	t              *testing.T
	stdout, stderr transcript
	done           chan struct{}
	err            error
}

// transcript is output that can be read while it grows.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Launch starts a program from the world's PATH, such as "harness", with nothing on its standard input.
func (w *World) Launch(program string, args ...string) *Process {
	w.t.Helper()
	return w.LaunchCommand(w.Command(program, args...))
}

// LaunchCommand is Launch for a Command whose input, directory or environment the test has changed.
func (w *World) LaunchCommand(cmd *exec.Cmd) *Process {
	w.t.Helper()
	p := &Process{Cmd: cmd, t: w.t, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	process.Isolate(cmd)
	w.check(cmd.Start())
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
	}()
	w.t.Cleanup(p.Kill)
	return p
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has printed so far on standard error.
func (p *Process) Stderr() string { return p.stderr.String() }

func (p *Process) String() string {
	return fmt.Sprintf("%s\n--- stdout\n%s\n--- stderr\n%s", p.Cmd, p.Stdout(), p.Stderr())
}

// Wait returns p once it has exited, with whatever code.
func (p *Process) Wait() *Process {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(waitLimit):
		p.t.Fatalf("still running after %s: %s", waitLimit, p)
	}
	return p
}

// ExitCode waits for the process and returns its exit code, or -1 if a signal ended it.
func (p *Process) ExitCode() int {
	p.t.Helper()
	return p.Wait().Cmd.ProcessState.ExitCode()
}

// Must waits for the process, fails the test unless it succeeded, and returns its standard output.
func (p *Process) Must() string {
	p.t.Helper()
	if p.Wait().err != nil {
		p.t.Fatalf("%v: %s", p.err, p)
	}
	return p.Stdout()
}

// AwaitOutput returns once the process has printed text, and fails the test if it exits without doing so.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	deadline := time.After(waitLimit)
	for exited := false; !strings.Contains(p.Stdout(), text); {
		if exited {
			p.t.Fatalf("exited without printing %q: %s", text, p)
		}
		select {
		case <-p.done:
			exited = true
		case <-deadline:
			p.t.Fatalf("has not printed %q after %s: %s", text, waitLimit, p)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// AwaitHang returns once the process has a request waiting at a Hang step of script.
func (p *Process) AwaitHang(script *Script) {
	p.t.Helper()
	select {
	case <-script.Hanging():
	case <-p.done:
		p.t.Fatalf("exited before it reached a Hang step: %s", p)
	case <-time.After(waitLimit):
		p.t.Fatalf("has not reached a Hang step after %s: %s", waitLimit, p)
	}
}

// Kill ends the process and its group at once, as a crash would.
func (p *Process) Kill() {
	select {
	case <-p.done:
		return // its id may be another's by now
	default:
	}
	if err := process.KillGroup(p.Cmd.Process); err != nil {
		p.t.Errorf("killing %s: %v", p.Cmd, err)
	}
	<-p.done
}
