package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans makes this process the parent of any descendant whose own parent ends, so that EndDescendants still finds it.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// List is empty if the system will not say.
func List() Table {
	entries, _ := os.ReadDir("/proc")
	var living Table
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The fields follow the program's name, which is in brackets and may hold anything.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		p, state := Process{PID: pid}, ""
		if _, err := fmt.Sscan(fields, &state, &p.Parent, &p.Group); err == nil && state != "Z" {
			living = append(living, p)
		}
	}
	return living
}

// Arguments returns the command line of a process, or nothing if it cannot be read.
func Arguments(pid int) []string {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil || len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}
