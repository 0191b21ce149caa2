//go:build unix

package run

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// ownGroup also gives the process a session of its own, which keeps it from the operator's terminal.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// killGroup is the last resort, for a keeper that has itself been stopped or killed.
func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// awaitExit reaps adopted orphans too, so that a long run gathers no zombies.
func awaitExit(client *exec.Cmd) int {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return exitNotStarted
		case pid != client.Process.Pid:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// endTree asks every descendant to end, and kills those that have not after the grace.
// A client's tools often leave its process group, so signalling the group would not do.
func endTree(*os.Process) {
	signal := func(pids []int, signal syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // It may have ended since it was listed.
		}
	}
	living := descendants()
	signal(living, syscall.SIGTERM)
	for began := time.Now(); len(living) > 0 && time.Since(began) < 2*grace; living = descendants() {
		if time.Since(began) > grace {
			signal(living, syscall.SIGKILL)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// process is one living process of the system.
type process struct{ pid, parent, group int }

// descendants lists the processes below this one and, if it leads a group, the rest of that.
func descendants() []int {
	self, all := os.Getpid(), processes()
	tree := []int{self}
	for grown := true; grown; {
		grown = false
		for _, p := range all {
			if (p.group == self || slices.Contains(tree, p.parent)) && !slices.Contains(tree, p.pid) {
				tree, grown = append(tree, p.pid), true
			}
		}
	}
	return tree[1:]
}
