package hub

import (
	"context"
	"errors"
	"time"
)

const retryPause = 100 * time.Millisecond

// noRetry wraps an error at which retry gives up at once.
type noRetry struct{ error }

func (n noRetry) Unwrap() error { return n.error }

// retry calls try until it succeeds or the timeout has passed. A cluster may need that long to elect a leader.
func retry(ctx context.Context, timeout time.Duration, try func() error) error {
	deadline := time.Now().Add(timeout)
	for {
		err := try()
		_, final := errors.AsType[noRetry](err)
		if err == nil || final || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(retryPause):
		}
	}
}
