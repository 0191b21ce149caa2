//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// Isolate has a command start as the leader of its own process group, away from the operator's terminal.
func Isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// KillGroup kills an isolated process and its group at once. Those that have left the group live on.
func KillGroup(leader *os.Process) error {
	if err := syscall.Kill(-leader.Pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// RunContained runs a command made with exec.CommandContext, and leaves nothing of its process group behind.
// If it is cancelled, the descendants that have left the group are killed too.
func RunContained(cmd *exec.Cmd) error {
	// The group's leader is a shell that kills the group when its input closes, which happens even if this process is killed outright.
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return fmt.Errorf("start a process group: %w", err)
	}
	defer func() {
		_ = KillGroup(leader.Process)
		_, _ = input.Close(), leader.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.Cancel = func() error {
		signal(freeze(cmd.Process.Pid), syscall.SIGKILL)
		return KillGroup(leader.Process)
	}
	return cmd.Run()
}

// freeze stops a process and all below it, and lists them. A running one could start another
// that the list misses, or see its children die and exit 0, as a shell does after `wait`.
func freeze(root int) []int {
	const mostRounds = 10
	stopped := []int{root}
	signal(stopped, syscall.SIGSTOP)
	for range mostRounds {
		running := slices.DeleteFunc(List().Descendants(root), func(pid int) bool { return slices.Contains(stopped, pid) })
		if len(running) == 0 {
			break
		}
		signal(running, syscall.SIGSTOP)
		stopped = append(stopped, running...)
	}
	return stopped
}

// EndDescendants asks a child of this process and every other descendant to end, and kills those that are left after grace.
func EndDescendants(_ *os.Process, grace time.Duration) {
	living := List().Descendants(os.Getpid())
	signal(living, syscall.SIGTERM)
	for began := time.Now(); len(living) > 0 && time.Since(began) < 2*grace; {
		if time.Since(began) > grace {
			signal(living, syscall.SIGKILL)
		}
		time.Sleep(20 * time.Millisecond)
		living = List().Descendants(os.Getpid())
	}
}

func signal(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // It may have ended since it was listed.
	}
}

// AwaitExit returns a child's exit code as a shell would give it. It also reaps adopted orphans, so that they do not pile up as zombies.
// Nothing else in this process may wait for a child meanwhile.
func AwaitExit(child *exec.Cmd) int {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return ExitNotStarted
		case pid != child.Process.Pid:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
