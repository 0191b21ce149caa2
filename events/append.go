package events

import (
	"context"
	"fmt"

	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/events/internal/parallel"
	"github.com/harness/harness/schema"
)

// Append stores events and returns once they and their text keys are on disk.
// The caller sets Origin, consecutive values of Seq from Head().Seq+1, and a
// Recorded that never decreases; Append sets Prev, the hashes and Position.
// After an error, Head says how many of the events were stored.
func (l *Log) Append(ctx context.Context, batch []*schema.Event) error {
	if err := ctx.Err(); err != nil || len(batch) == 0 {
		return err
	}
	if err := l.store.EnsureRunning(); err != nil {
		return err
	}
	entries, err := l.encode(batch)
	if err != nil {
		return err
	}
	return l.store.AppendOwn(entries)
}

// encode makes the events' records. Text is encrypted in parallel; only the chain must be made in order.
func (l *Log) encode(batch []*schema.Event) ([]Entry, error) {
	texts := make([][]byte, len(batch))
	err := parallel.For(len(batch), func(i int) (err error) {
		texts[i], err = l.store.TextKeys.Encrypt(batch[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	head := l.Head()
	entries := make([]Entry, len(batch))
	for i, e := range batch {
		if err := l.checkNext(head, e); err != nil {
			return nil, err
		}
		if e.Kind == schema.OriginKeyChanged {
			if err := l.store.Signer.ExpectChange(e); err != nil {
				return nil, err
			}
		}
		e.Prev, e.Position = head.Hash, e.Seq
		record, err := schema.NewRecord(e, keys.Random(schema.SaltBytes), texts[i])
		if err != nil {
			return nil, fmt.Errorf("encode event %s: %w", e.Ref(), err)
		}
		entries[i] = Entry{Event: e, Record: record}
		head = entries[i].Head()
	}
	return entries, nil
}

// checkNext refuses an event that may not follow head.
func (l *Log) checkNext(head Head, e *schema.Event) error {
	createsOrigin, first := e.Kind == schema.OriginCreated, e.Seq == 1
	switch {
	case e.Origin != l.Origin() || e.Seq != head.Seq+1:
		return fmt.Errorf("event %s cannot follow %s:%d", e.Ref(), l.Origin(), head.Seq)
	case e.Recorded < head.Recorded:
		return fmt.Errorf("event %s is recorded before the one that it follows", e.Ref())
	case e.Kind == schema.LogLost || createsOrigin != first:
		return fmt.Errorf("event %s cannot be of kind %s", e.Ref(), e.Kind)
	}
	return nil
}
