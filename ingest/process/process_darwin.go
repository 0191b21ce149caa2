package process

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans does nothing: on macOS an orphan that has also left the process group cannot be traced.
func AdoptOrphans() error { return nil }

// List is empty if the system will not say.
func List() Table {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var living Table
	for i := range all {
		if p := &all[i]; p.Proc.P_stat != zombie {
			living = append(living, Process{PID: int(p.Proc.P_pid), Parent: int(p.Eproc.Ppid), Group: int(p.Eproc.Pgid)})
		}
	}
	return living
}

// Arguments returns the command line of a process, or nothing if it cannot be read.
func Arguments(pid int) []string {
	// The system gives the number of arguments, the program's path padded with NULs, the arguments and then the environment.
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(count, len(words))]
}
