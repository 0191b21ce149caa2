package run

import "golang.org/x/sys/unix"

// adoptOrphans does nothing: on macOS an orphan that has also left the process group cannot be traced.
func adoptOrphans() error { return nil }

func processes() []process {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // Without it, the group is all that can be found.
	var living []process
	for i := range all {
		if p := &all[i]; p.Proc.P_stat != zombie {
			living = append(living, process{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)})
		}
	}
	return living
}
