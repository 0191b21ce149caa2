package events

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/harness/harness/events/internal/publish"
	"github.com/harness/harness/schema"
)

// ErrTooLarge means that one event would take more than MaxRecordBytes. Nothing of its batch was stored.
var ErrTooLarge = errors.New("the event is too large to store")

const (
	publishTimeout = 30 * time.Second
	// framingBytes is about what JetStream stores beside a message's subject and data.
	framingBytes = 90
	// spareDiskBytes is left free for the head mark, the views and JetStream's staging of a batch.
	spareDiskBytes = 2 << 20
)

// Append stores events and returns once they and their text keys are on disk.
// The caller sets Origin, consecutive values of Seq from Head().Seq+1, and a
// Recorded that never decreases; Append sets Prev, the hashes and Position.
// After an error, Head says how many of the events were stored.
func (l *Log) Append(ctx context.Context, batch []*schema.Event) error {
	if err := ctx.Err(); err != nil || len(batch) == 0 {
		return err
	}
	if err := l.ensureServing(); err != nil {
		return err
	}
	messages, head, err := l.encodeBatch(batch)
	if err != nil {
		return err
	}
	if err := l.keys.sync(); err != nil {
		return l.diagnose(err)
	}
	if err := l.store(l.stream(l.origin), messages); err != nil {
		return err
	}
	return l.advance(head)
}

// encodeBatch returns the head that the batch will make. Only the chain has to be made in order.
func (l *Log) encodeBatch(batch []*schema.Event) ([]*nats.Msg, Head, error) {
	head, entries, messages := l.Head(), make([]Entry, len(batch)), make([]*nats.Msg, len(batch))
	err := inParallel(len(batch), func(i int) (err error) {
		entries[i].Event = batch[i]
		entries[i].Record.Text, err = l.keys.sealText(batch[i])
		return err
	})
	for i := 0; i < len(batch) && err == nil; i++ {
		entries[i].Record, err = l.encode(head, batch[i], entries[i].Record.Text)
		head = entries[i].head()
	}
	if err == nil {
		err = inParallel(len(batch), func(i int) (err error) {
			messages[i], err = entries[i].message()
			return err
		})
	}
	return messages, head, err
}

// inParallel calls work for each index below count, on every core if there are enough to be worth it.
func inParallel(count int, work func(i int) error) error {
	const perWorker = 64
	run := func(from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			err = work(i)
		}
		return err
	}
	workers := min(runtime.GOMAXPROCS(0), count/perWorker)
	if workers < 2 {
		return run(0, count)
	}
	var group errgroup.Group
	for w := range workers {
		group.Go(func() error { return run(count*w/workers, count*(w+1)/workers) })
	}
	return group.Wait()
}

// encode makes the stored form of the event that follows head.
func (l *Log) encode(head Head, e *schema.Event, sealedText []byte) (none schema.Record, _ error) {
	switch {
	case e.Origin != l.origin || e.Seq != head.Seq+1:
		return none, fmt.Errorf("event %s cannot follow %s:%d", e.Ref(), l.origin, head.Seq)
	case e.Recorded < head.Recorded:
		return none, fmt.Errorf("event %s is recorded before the one that it follows", e.Ref())
	case e.Kind == schema.LogLost || (e.Kind == schema.OriginCreated) != (e.Seq == 1):
		return none, fmt.Errorf("event %s cannot be of kind %s", e.Ref(), e.Kind)
	case e.Kind == schema.OriginKeyChanged:
		if err := l.signer.expect(e); err != nil {
			return none, err
		}
	}
	e.Prev, e.Position = head.Hash, e.Seq
	return schema.NewRecord(e, random(schema.SaltBytes), sealedText)
}

func (e Entry) message() (*nats.Msg, error) {
	message, err := publish.Message(&e.Event.Header, e.Record)
	if err == nil && len(message.Data) > MaxRecordBytes {
		err = fmt.Errorf("%w: %s has %d bytes and the limit is %d", ErrTooLarge, e.Event.Kind, len(message.Data), MaxRecordBytes)
	}
	return message, err
}

// advance makes a stored event the head.
func (l *Log) advance(head Head) error {
	l.mu.Lock()
	// A new key takes over together with the head, or a head could be signed with the wrong one.
	err := l.signer.settle(l.streams[l.origin], head.Seq)
	l.head = head
	l.mu.Unlock()
	l.marker.note(head.Seq)
	l.announce()
	return err
}

// store appends messages to a stream. JetStream does not recover from a failed
// write, so after one the server is started again, and says what was stored.
func (l *Log) store(s *stream, messages []*nats.Msg) error {
	size := storedSize(messages)
	if err := l.checkRoom(size); err != nil {
		return err
	}
	l.serving.RLock()
	server := l.server
	err := ErrClosed
	if server != nil {
		err = l.publish(server, s, messages)
	}
	l.serving.RUnlock()
	if err == nil || server == nil {
		return err
	}
	return errors.Join(l.diagnose(fmt.Errorf("append to the log: %w", server.explain(err))), l.restart(server))
}

func (l *Log) publish(server *embedded, s *stream, messages []*nats.Msg) error {
	for len(messages) > 0 {
		batch := messages[:publish.Fit(messages, maxBatchEvents, maxBatchBytes)]
		messages = messages[len(batch):]
		send, atomic := publish.Each, l.costs.preferAtomic(len(batch))
		if atomic {
			send = publish.Atomic
		}
		// The caller's context is not used: giving up early would leave it unknown what was stored.
		ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
		start := time.Now()
		conn := server.bulk
		if s.own {
			conn = server.conn
		}
		err := send(ctx, conn, s.last.Load(), batch)
		cancel()
		if err != nil {
			return err
		}
		l.costs.observe(atomic, len(batch), time.Since(start))
		s.bytes.Add(storedSize(batch))
		s.last.Add(uint64(len(batch)))
	}
	return nil
}

func storedSize(messages []*nats.Msg) (size int64) {
	for _, message := range messages {
		size += int64(len(message.Subject) + len(message.Data) + framingBytes)
	}
	return size
}

func (l *Log) checkRoom(size int64) error {
	if used, limit := l.Usage(); used+size > limit {
		return fmt.Errorf("%w: the log takes %d of the %d bytes that its store limit allows; raise the limit", ErrFull, used, limit)
	}
	if free, known := freeBytes(string(l.home)); known && free < 2*size+spareDiskBytes {
		return fmt.Errorf("%w: the disk that holds %s has %d bytes free; make room on it", ErrFull, l.home, free)
	}
	return nil
}

// diagnose names a full disk as the cause of a failed write, if it is.
func (l *Log) diagnose(err error) error { return errors.Join(l.checkRoom(0), err) }

// costs chooses between single publishes, which sync once each, and an atomic
// batch, which syncs about six times however long it is.
type costs struct {
	mu sync.Mutex
	// single and atomic are moving averages: of one publish, and of a short batch.
	single, atomic time.Duration
}

const (
	neverAtomicBelow = 4
	atomicFrom       = 8
	alwaysAtomicFrom = 48
)

func (c *costs) preferAtomic(events int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case events < neverAtomicBelow || events >= alwaysAtomicFrom:
		return events >= alwaysAtomicFrom
	case c.single == 0 || c.atomic == 0:
		return events >= atomicFrom
	}
	if c.atomic < time.Duration(events)*c.single {
		return true
	}
	// One slow batch must not rule batches out for ever.
	c.atomic -= c.atomic / 64
	return false
}

func (c *costs) observe(atomic bool, events int, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	average := &c.atomic
	if !atomic {
		average, took = &c.single, took/time.Duration(events)
	}
	if *average == 0 && events < alwaysAtomicFrom {
		*average = took
	} else if events < alwaysAtomicFrom {
		*average += (took - *average) / 8
	}
}
