package events

import (
	"context"
	"iter"

	"github.com/harness/harness/schema"
)

const (
	prefetchEvents  = 256
	prefetchBytes   = 1 << 20
	prefetchBatches = 4
)

// prefetch runs a source of events and their sizes in a goroutine of its own,
// a bounded way ahead of the reader. The goroutine has ended when the reader returns.
func prefetch(ctx context.Context, source func(yield func(*schema.Event, int, error) bool)) iter.Seq2[*schema.Event, error] {
	return func(yield func(*schema.Event, error) bool) {
		batches, stop := make(chan []*schema.Event, prefetchBatches), make(chan struct{})
		var failure error
		go func() {
			defer close(batches)
			failure = gather(source, batches, stop)
		}()
		defer func() {
			close(stop)
			for range batches {
			}
		}()
		for batch := range batches {
			if err := ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			for _, e := range batch {
				if !yield(e, nil) {
					return
				}
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}

func gather(source func(func(*schema.Event, int, error) bool), batches chan<- []*schema.Event, stop <-chan struct{}) (failure error) {
	var batch []*schema.Event
	var bytes int
	send := func() bool {
		select {
		case <-stop:
			return false
		default:
		}
		batches <- batch
		batch, bytes = nil, 0
		return true
	}
	source(func(e *schema.Event, size int, err error) bool {
		if failure = err; err != nil {
			return false
		}
		batch, bytes = append(batch, e), bytes+size
		return len(batch) < prefetchEvents && bytes < prefetchBytes || send()
	})
	send()
	return failure
}
