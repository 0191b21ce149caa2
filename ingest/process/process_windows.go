package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Isolate has a command start in a process group of its own.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// KillGroup kills the leader alone, since Windows cannot kill a group. If it has called AdoptOrphans, its descendants end with it.
func KillGroup(leader *os.Process) error {
	if err := leader.Kill(); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// RunContained runs a command made with exec.CommandContext, and ends all below it if it is cancelled.
func RunContained(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}

// AdoptOrphans joins a job whose processes all end when this one does.
func AdoptOrphans() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return fmt.Errorf("create a job object: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return fmt.Errorf("have a job object end its processes: %w", err)
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

// EndDescendants kills the child at once, and leaves the other descendants to the job that AdoptOrphans joined.
func EndDescendants(child *os.Process, _ time.Duration) { _ = child.Kill() }

// AwaitExit returns a child's exit code.
func AwaitExit(child *exec.Cmd) int {
	_ = child.Wait() // The exit code says it.
	return child.ProcessState.ExitCode()
}

// List is empty, because nothing needs it to end a tree on Windows.
func List() Table { return nil }

// Arguments returns nothing on Windows.
func Arguments(int) []string { return nil }
