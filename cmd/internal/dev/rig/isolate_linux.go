package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "RIG_ISOLATED"

func isolated() bool { return os.Getenv(isolatedVariable) != "" }

// rerunIsolated runs this program again in a new network namespace, and returns its exit code.
func rerunIsolated() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	rerun := func(args ...string) *exec.Cmd {
		cmd := exec.Command(self, args...)
		cmd.Env = append(os.Environ(), isolatedVariable+"=1")
		cmd.SysProcAttr = attributes
		return cmd
	}
	// Some systems grant the namespace but no right to configure it; a run of no tests finds that out.
	if _, err := Output(rerun("-test.list=^$")); err != nil {
		return 0, err
	}
	cmd := rerun(os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// raiseLoopback brings up the one interface of a new namespace.
func raiseLoopback() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket)); err != nil {
		return fmt.Errorf("bringing up loopback: %w", err)
	}
	return nil
}
