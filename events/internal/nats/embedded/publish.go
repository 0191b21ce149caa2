package embedded

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/harness/harness/events/internal/nats/publish"
)

// The bounds of one atomic batch.
const (
	MaxBatchMessages = 5000
	MaxBatchBytes    = 4 << 20
)

const publishTimeout = 30 * time.Second

// Publish stores messages, through one of the server's connections, in a stream that ends at position last.
// After an error some of them may be stored, and only a restarted server can say how many.
//
// It takes no context, because giving up early would leave it unknown what was stored.
func (s *Server) Publish(conn *nats.Conn, last uint64, messages []*nats.Msg) error {
	for len(messages) > 0 {
		count := publish.Fit(messages, MaxBatchMessages, MaxBatchBytes)
		if err := s.publishBatch(conn, last, messages[:count]); err != nil {
			return s.explain(err)
		}
		last += uint64(count)
		messages = messages[count:]
	}
	return nil
}

func (s *Server) publishBatch(conn *nats.Conn, last uint64, batch []*nats.Msg) error {
	atomic := s.costs.preferAtomic(len(batch))
	send := publish.Each
	if atomic {
		send = publish.Atomic
	}
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	start := time.Now()
	if err := send(ctx, conn, last, batch); err != nil {
		return err
	}
	s.costs.observe(atomic, len(batch), time.Since(start))
	return nil
}

// publishCosts chooses between single publishes, which sync once each, and an atomic batch, which syncs about
// six times however long it is. Where the two break even depends on the disk, so both are measured.
type publishCosts struct {
	mu sync.Mutex
	// single and atomic are moving averages: of one publish, and of a short batch.
	single, atomic time.Duration
}

// Lengths of a batch. Between the first and the last the measurements decide, or atomicFrom until there are any.
const (
	neverAtomicBelow = 4
	atomicFrom       = 8
	alwaysAtomicFrom = 48
)

func (c *publishCosts) preferAtomic(messages int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case messages < neverAtomicBelow:
		return false
	case messages >= alwaysAtomicFrom:
		return true
	case c.single == 0 || c.atomic == 0:
		return messages >= atomicFrom
	case c.atomic < time.Duration(messages)*c.single:
		return true
	}
	// The estimate decays while batches are not used, so that one slow batch does not rule them out for ever.
	c.atomic -= c.atomic / 64
	return false
}

func (c *publishCosts) observe(atomic bool, messages int, took time.Duration) {
	if messages >= alwaysAtomicFrom {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if atomic {
		c.atomic = movingAverage(c.atomic, took)
	} else {
		c.single = movingAverage(c.single, took/time.Duration(messages))
	}
}

func movingAverage(average, latest time.Duration) time.Duration {
	if average == 0 {
		return latest
	}
	return average + (latest-average)/8
}
