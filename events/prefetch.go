package events

import (
	"context"
	"iter"

	"github.com/harness/harness/schema"
)

// How far prefetch runs ahead: a few batches, each of which ends at either limit.
const (
	prefetchBatches = 4
	prefetchEvents  = 256
	prefetchBytes   = 1 << 20
)

// eventSource emits events with their sizes in bytes, until emit returns false or there are no more.
type eventSource func(emit func(e *schema.Event, size int) bool) error

// prefetch runs a source in a goroutine of its own, so that decoding overlaps with what the reader does.
// The goroutine has ended when the reader's loop ends.
func prefetch(ctx context.Context, source eventSource) iter.Seq2[*schema.Event, error] {
	return endingInError(func(yield func(*schema.Event, error) bool) error {
		batches := make(chan []*schema.Event, prefetchBatches)
		stop := make(chan struct{})
		var failure error
		go func() {
			defer close(batches)
			failure = sendBatches(source, batches, stop)
		}()
		defer func() {
			close(stop)
			for range batches { // drained, so that the goroutine is not left blocked on a send
			}
		}()
		for batch := range batches {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, e := range batch {
				if !yield(e, nil) {
					return nil
				}
			}
		}
		return failure
	})
}

func sendBatches(source eventSource, batches chan<- []*schema.Event, stop <-chan struct{}) error {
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
	err := source(func(e *schema.Event, size int) bool {
		batch = append(batch, e)
		bytes += size
		if len(batch) < prefetchEvents && bytes < prefetchBytes {
			return true
		}
		return send()
	})
	send()
	return err
}
