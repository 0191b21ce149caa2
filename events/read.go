package events

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/harness/harness/schema"
)

// Entry is an event together with its stored bytes.
type Entry struct {
	// Event has its header and facts, but not its text.
	Event  *schema.Event
	Record schema.Record
}

func (e Entry) head() Head {
	return Head{Seq: e.Event.Seq, Hash: e.Record.Hash(), Recorded: e.Event.Recorded}
}

// Read yields an origin's events from one position to another, inclusive; a
// `to` of 0 is the present end. It verifies the chain as it goes, and stops
// with a *DamageError at the first event that fails. Text is decrypted, or
// marked in Event.Missing. An event that was lost, and is on record as such,
// is yielded as a schema.LogLost without facts.
func (l *Log) Read(ctx context.Context, origin string, from, to uint64) iter.Seq2[*schema.Event, error] {
	return l.decrypted(ctx, l.Entries(ctx, origin, from, to))
}

func (l *Log) decrypted(ctx context.Context, entries iter.Seq2[Entry, error]) iter.Seq2[*schema.Event, error] {
	return prefetch(ctx, func(yield func(*schema.Event, int, error) bool) {
		for entry, err := range entries {
			size := len(entry.Record.Facts)
			if err == nil {
				var textBytes int
				textBytes, err = l.keys.openText(entry.Event, entry.Record.Text)
				size += textBytes
			}
			if !yield(entry.Event, size, err) || err != nil {
				return
			}
		}
	})
}

// Records is Read for the stored bytes.
func (l *Log) Records(ctx context.Context, origin string, from, to uint64) iter.Seq2[schema.Record, error] {
	return func(yield func(schema.Record, error) bool) {
		for entry, err := range l.Entries(ctx, origin, from, to) {
			if !yield(entry.Record, err) {
				return
			}
		}
	}
}

// Entries is Read for the stored bytes with their decoded header and facts.
func (l *Log) Entries(ctx context.Context, origin string, from, to uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := l.walk(ctx, origin, max(from, 1), to, yield); err != nil {
			yield(Entry{}, err)
		}
	}
}

func (l *Log) walk(ctx context.Context, origin string, from, to uint64, yield func(Entry, error) bool) error {
	s, head := l.stream(origin), l.Head()
	if s == nil {
		return fmt.Errorf("%w: this log holds nothing of origin %q", ErrNotFound, origin)
	}
	last := s.last.Load()
	if s.own {
		last = head.Seq
	}
	if to == 0 || to > last {
		to = last
	}
	chain := Chain{whole: s.own}
	for entry, err := range s.entries(ctx, from, to) {
		if err == nil {
			err = s.link(&chain, entry, from == 1)
		}
		if err != nil {
			return l.salvage(s, err)
		}
		if !yield(entry, nil) {
			return nil
		}
	}
	if to < last {
		return nil
	}
	if s.own && from <= to && head.Hash != nil {
		if err := chain.endsAt(head.Seq, head.Hash); err != nil {
			return err
		}
	}
	if from == 1 {
		return l.damageOf(origin)
	}
	return nil
}

// link adds an event to the chain. In another origin's stream an event may be
// repeated with more of its parts, so a reader that starts in the middle
// learns only as it goes where the chain has got to.
func (s *stream) link(chain *Chain, entry Entry, fromStart bool) error {
	e := entry.Event
	if !s.own && e.Seq <= chain.last.Seq {
		return nil
	}
	if !s.own && !fromStart && e.Seq > chain.last.Seq+1 {
		*chain = Chain{}
	}
	return chain.link(e, entry.Record.Hash())
}

// damageOf is damage that was found at opening, and that reading the events may not come across.
func (l *Log) damageOf(origin string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, damage := range l.damage {
		if damage.Origin == origin {
			return damage
		}
	}
	return nil
}

// Get reads one event.
func (l *Log) Get(ctx context.Context, origin string, position uint64) (*schema.Event, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s := l.stream(origin)
	if s == nil || position == 0 || position > s.last.Load() {
		return nil, fmt.Errorf("%w: %s:%d", ErrNotFound, origin, position)
	}
	entry, err := s.open(position)
	if err == nil {
		_, err = l.keys.openText(entry.Event, entry.Record.Text)
	}
	if err != nil {
		return nil, l.salvage(s, err)
	}
	return entry.Event, nil
}

// ReadSession is Read for one session's events. It passes quickly over the
// others, and so checks each event's hashes but not the chain.
func (l *Log) ReadSession(ctx context.Context, origin, session string, from, to uint64) iter.Seq2[*schema.Event, error] {
	return func(yield func(*schema.Event, error) bool) {
		s, id := l.stream(origin), []byte(session)
		if s == nil {
			yield(nil, fmt.Errorf("%w: this log holds nothing of origin %q", ErrNotFound, origin))
			return
		}
		for found, err := range s.messages(max(from, 1), min(cmp.Or(to, s.last.Load()), s.last.Load())) {
			if err = cmp.Or(err, ctx.Err()); err == nil && !bytes.Contains(found.Data, id) {
				continue
			}
			var entry Entry
			if err == nil {
				entry, err = s.decode(&found)
			}
			if err == nil {
				_, err = l.keys.openText(entry.Event, entry.Record.Text)
			}
			if err != nil {
				yield(nil, l.salvage(s, err))
				return
			}
			if entry.Event.Session == session && !yield(entry.Event, nil) {
				return
			}
		}
	}
}
