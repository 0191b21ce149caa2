//go:build unix

package gate

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// runTree runs a command in a process group of its own, and leaves nothing of the group behind.
//
// The group's leader is a shell that waits for its input to close and then kills the group. That
// happens even if this process is killed outright.
func runTree(cmd *exec.Cmd) error {
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return err
	}
	group := leader.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_, _ = lifeline.Close(), leader.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error {
		for _, pid := range descendants(cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return syscall.Kill(-group, syscall.SIGKILL)
	}
	return cmd.Run()
}

// descendants lists a process and all below it, including those that have left its group.
func descendants(root int) []int {
	children := map[int][]int{}
	for pid, parent := range parents() {
		children[parent] = append(children[parent], pid)
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		for _, child := range children[tree[i]] {
			if !slices.Contains(tree, child) {
				tree = append(tree, child)
			}
		}
	}
	return tree
}

// parents maps each process to its parent, from /proc or else from ps.
func parents() map[int]int {
	parentOf := map[int]int{}
	add := func(child, parent string) {
		if pid, err := strconv.Atoi(child); err == nil {
			parentOf[pid], _ = strconv.Atoi(parent)
		}
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		// The program's name, in brackets, may hold anything; the state and the parent follow it.
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 {
			add(filepath.Base(filepath.Dir(path)), fields[1])
		}
	}
	if len(stats) == 0 {
		listing, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
		for line := range strings.Lines(string(listing)) {
			if fields := strings.Fields(line); len(fields) == 2 {
				add(fields[0], fields[1])
			}
		}
	}
	return parentOf
}
