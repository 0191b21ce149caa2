package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// These read /proc, so memory and CPU are measured on Linux only.

// daemonPID returns the process id of home's daemon, which must be running.
func daemonPID(home *rig.Sandbox) (int, error) {
	var status struct {
		Running bool `json:"running"`
		PID     int  `json:"pid"`
	}
	if err := home.JSON(&status, "daemon", "status"); err != nil {
		return 0, err
	}
	if !status.Running {
		return 0, errors.New("the daemon is not running")
	}
	return status.PID, nil
}

// peakMB returns the most memory that a running process has had resident.
func peakMB(pid int) (float64, error) { return statusMB(pid, "VmHWM:") }

// residentMB returns the memory that a process has resident now.
func residentMB(pid int) (float64, error) { return statusMB(pid, "VmRSS:") }

func statusMB(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field)
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0, fmt.Errorf("process %d reports no %s %w", pid, field, err)
	}
	return kibibytes * 1024 / megabyte, nil
}

// runWatched runs cmd and returns its peak memory in megabytes. It polls, because the figure that wait(2)
// reports starts from the parent's own size.
func runWatched(cmd *exec.Cmd) (float64, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	var peak float64
	for {
		if now, err := peakMB(cmd.Process.Pid); err == nil { // it fails once the process has exited
			peak = max(peak, now)
		}
		select {
		case err := <-done:
			if err != nil {
				return 0, fmt.Errorf("%s: %w\n%.2000s", cmd, err, &stderr)
			}
			return peak, nil
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// cpuTime returns how long the threads of a process have run.
func cpuTime(pid int) (time.Duration, error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || len(threads) == 0 {
		return 0, errors.Join(err, fmt.Errorf("process %d has no scheduler statistics", pid))
	}
	var total time.Duration
	for _, thread := range threads {
		stat, err := os.ReadFile(thread)
		if err != nil {
			return 0, err
		}
		first, _, _ := strings.Cut(string(stat), " ")
		nanoseconds, err := strconv.ParseInt(first, 10, 64)
		if err != nil {
			return 0, err
		}
		total += time.Duration(nanoseconds)
	}
	return total, nil
}
