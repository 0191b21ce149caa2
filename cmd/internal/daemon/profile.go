package daemon

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// profile writes cpu.prof and heap.prof for the daemon's whole life into the
// directory that HARNESS_PROFILE names, if it is set.
func profile() (finish func()) {
	dir := os.Getenv("HARNESS_PROFILE")
	if dir == "" {
		return func() {}
	}
	cpu, err := os.Create(filepath.Join(dir, "cpu.prof"))
	if err == nil {
		err = pprof.StartCPUProfile(cpu)
	}
	if err != nil {
		slog.Error("the daemon cannot be profiled", "cause", err)
		return func() {}
	}
	return func() {
		pprof.StopCPUProfile()
		heap, err := os.Create(filepath.Join(dir, "heap.prof"))
		if err == nil {
			err = errors.Join(pprof.WriteHeapProfile(heap), heap.Close())
		}
		if err = errors.Join(err, cpu.Close()); err != nil {
			slog.Error("the profile could not be written", "cause", err)
		}
	}
}
