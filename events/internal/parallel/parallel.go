// Package parallel spreads a loop over the processor's cores.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// minPerWorker is the least work that pays for starting a goroutine.
const minPerWorker = 64

// For calls work for each index below count, and returns the first error. A short loop runs on the caller's goroutine.
func For(count int, work func(i int) error) error {
	workers := min(runtime.GOMAXPROCS(0), count/minPerWorker)
	if workers < 2 {
		return run(0, count, work)
	}
	var group errgroup.Group
	for w := range workers {
		group.Go(func() error { return run(count*w/workers, count*(w+1)/workers, work) })
	}
	return group.Wait()
}

func run(from, to int, work func(i int) error) error {
	for i := from; i < to; i++ {
		if err := work(i); err != nil {
			return err
		}
	}
	return nil
}
