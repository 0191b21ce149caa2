package events

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/harness/harness/events/internal/blocks"
	"github.com/harness/harness/schema"
)

// signpostEvery is how many positions lie between those whose place in the files is remembered.
const signpostEvery = 64

// stream is the reading side of one origin's stream. A position is JetStream's sequence number.
type stream struct {
	origin string
	dir    blocks.Dir
	// own says that position and Seq are the same. Another origin's stream repeats an event when more of it is shared.
	own   bool
	last  atomic.Uint64
	bytes atomic.Int64

	mu        sync.Mutex
	signposts map[uint64]blocks.Place

	landmarkCache landmarkCache
	// checker verifies what follows in another origin's feed. It is under Log.receiving.
	checker *feedChecker
}

func streamIn(parent, origin string, own bool) *stream {
	return &stream{origin: origin, dir: blocks.Dir(filepath.Join(parent, origin)), own: own, signposts: map[uint64]blocks.Place{}}
}

func (s *stream) placeBefore(position uint64) (blocks.Place, error) {
	const lookBack = 32
	s.mu.Lock()
	for post, tries := position/signpostEvery, 0; post > 0 && tries < lookBack; post, tries = post-1, tries+1 {
		if place, ok := s.signposts[post]; ok {
			s.mu.Unlock()
			return place, nil
		}
	}
	s.mu.Unlock()
	return s.dir.Locate(position)
}

func (s *stream) remember(found *blocks.Found) {
	if found.Seq%signpostEvery == 0 {
		s.mu.Lock()
		s.signposts[found.Seq/signpostEvery] = found.Place
		s.mu.Unlock()
	}
}

// messages yields every position from `from` to `to`, or stops at the first that it cannot.
func (s *stream) messages(from, to uint64) iter.Seq2[blocks.Found, error] {
	return func(yield func(blocks.Found, error) bool) {
		if from > to {
			return
		}
		start, err := s.placeBefore(from)
		if err != nil {
			yield(blocks.Found{}, err)
			return
		}
		next, cause := from, errMissing
		for found, err := range s.dir.Scan(start) {
			if fault, ok := errors.AsType[*blocks.Fault](err); ok {
				cause = fault
				continue
			} else if err != nil {
				yield(found, err)
				return
			}
			s.remember(&found)
			if found.Seq < from && next == from {
				cause = errMissing
				continue
			}
			if found.Seq != next || next > from && !errors.Is(cause, errMissing) {
				to = max(next, min(to, found.Seq-1))
				break
			}
			if !yield(found, nil) || next == to {
				return
			}
			next, cause = next+1, errMissing
		}
		yield(blocks.Found{}, &DamageError{Origin: s.origin, From: next, To: to, Cause: cause})
	}
}

// decode checks one stored message by itself.
func (s *stream) decode(found *blocks.Found) (Entry, error) {
	var e *schema.Event
	r, err := decodeRecord(found.Data)
	if err == nil {
		e, err = r.Open()
	}
	if err == nil && (e.Origin != s.origin || s.own && e.Seq != found.Seq) {
		err = fmt.Errorf("event %s stands in its place", e.Ref())
	}
	if err != nil {
		return Entry{}, s.blame(found, err)
	}
	e.Position = found.Seq
	return Entry{Event: e, Record: r}, nil
}

func (s *stream) blame(found *blocks.Found, cause error) error {
	return damageAt(s.origin, found.Seq,
		fmt.Errorf("%w (at byte %d of %s)", cause, found.Place.Offset, s.dir.Path(found.Place.Block)))
}

// entries is messages, decoded.
func (s *stream) entries(ctx context.Context, from, to uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for found, err := range s.messages(from, to) {
			var entry Entry
			if err == nil {
				err = ctx.Err()
			}
			if err == nil {
				entry, err = s.decode(&found)
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// open reads one position, leaving its text sealed.
func (s *stream) open(position uint64) (Entry, error) {
	if position > 0 {
		for entry, err := range s.entries(context.Background(), position, position) {
			return entry, err
		}
	}
	return Entry{}, ErrNotFound
}

// head describes the event at a position.
func (s *stream) head(position uint64) (Head, error) {
	entry, err := s.open(position)
	if err != nil {
		return Head{}, err
	}
	return entry.head(), nil
}

func decodeRecord(data []byte) (r schema.Record, err error) {
	if err := schema.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("unreadable record: %w", err)
	}
	return r, nil
}
