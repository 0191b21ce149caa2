package events

import (
	"context"
	"errors"
	"iter"
	"path/filepath"

	"github.com/harness/harness/events/internal/blocks"
	"github.com/harness/harness/schema"
)

// streamWriter writes a whole stream without JetStream, for a backup or a repair.
type streamWriter struct {
	stream *stream
	blocks *blocks.Writer
	time   schema.Time
}

// writeStream makes a stream of origin within parent from what fill adds.
func writeStream(parent, origin string, own bool, fill func(*streamWriter) error) (*stream, error) {
	s := streamIn(parent, origin, own)
	w, err := blocks.Create(s.dir)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(fill(&streamWriter{stream: s, blocks: w}), w.Close())
}

func (w *streamWriter) add(entry Entry) error {
	message, err := entry.message()
	if err != nil {
		return err
	}
	w.time = max(w.time, entry.Event.Recorded, 1)
	return w.blocks.Add(w.stream.last.Add(1), int64(w.time), message.Subject, message.Data)
}

func (w *streamWriter) addAll(entries iter.Seq2[Entry, error]) error {
	for entry, err := range entries {
		if err == nil {
			err = w.add(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// survivors yields whatever is intact from a position on, in order, passing over damage.
func (s *stream) survivors(ctx context.Context, from uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		start, err := s.placeBefore(from)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		for found, err := range s.dir.Scan(start) {
			var entry Entry
			if err == nil {
				if s.remember(&found); found.Seq < from {
					continue
				}
				entry, err = s.decode(&found)
			}
			if isDamage(err) {
				continue
			}
			if err = errors.Join(err, ctx.Err()); !yield(entry, err) || err != nil {
				return
			}
			from = found.Seq + 1
		}
	}
}

// Feeds gives an origin's whole feed on the hub, a few batches at a time.
type Feeds func(ctx context.Context, origin string) iter.Seq2[[]Batch, error]

// fetch downloads an origin's feed into scratch, and returns it as a stream
// that holds each event once, as fully as the hub has it.
func (feeds Feeds) fetch(ctx context.Context, scratch, origin string) (*stream, error) {
	feed, err := writeStream(filepath.Join(scratch, "feed"), origin, false, func(w *streamWriter) error {
		checker := feedChecker{origin: origin}
		for batches, err := range feeds(ctx, origin) {
			var entries []Entry
			if err == nil {
				entries, err = checker.add(batches)
			}
			for i := 0; i < len(entries) && err == nil; i++ {
				err = w.add(entries[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return writeStream(filepath.Join(scratch, "merged"), origin, true, func(w *streamWriter) error {
		return w.addAll(feed.merged(ctx, feed.last.Load()))
	})
}
