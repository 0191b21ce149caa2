package events

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/harness/harness/schema"
)

// Find reads the event that a reference names, with the most parts that this log holds of it.
// Another origin's events move from their positions once a change of sharing repeats earlier ones.
func (l *Log) Find(ctx context.Context, ref schema.Ref) (*schema.Event, error) {
	s := l.stream(ref.Origin)
	if s == nil || s.own {
		return l.Get(ctx, ref.Origin, ref.Seq)
	}
	position, err := s.positionOf(ref.Seq)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, fmt.Errorf("%w: %s", err, ref)
	case err != nil:
		return nil, l.salvage(s, err)
	}
	return l.Get(ctx, ref.Origin, position)
}

// positionOf looks in each run of a feed, and prefers the latest copy of the event that has facts.
func (s *stream) positionOf(seq uint64) (uint64, error) {
	last := s.last.Load()
	marks, err := s.landmarks(last)
	if err != nil {
		return 0, err
	}
	var bare uint64
	for _, before := range slices.Backward(append([]uint64{0}, positionsOf(marks, schema.SyncShared)...)) {
		switch entry, err := s.bisect(seq, before+1, last); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return 0, err
		case len(entry.Record.Facts) > 0:
			return entry.Event.Position, nil
		default:
			bare = entry.Event.Position
		}
		last = before
	}
	if bare == 0 {
		return 0, ErrNotFound
	}
	return bare, nil
}

// bisect finds an event between two positions, inclusive, over which Seq only rises.
func (s *stream) bisect(seq, from, to uint64) (Entry, error) {
	for from <= to {
		middle := from + (to-from)/2
		switch entry, err := s.open(middle); {
		case err != nil || entry.Event.Seq == seq:
			return entry, err
		case entry.Event.Seq < seq:
			from = middle + 1
		default:
			to = middle - 1
		}
	}
	return Entry{}, ErrNotFound
}
