package events

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/harness/harness/events/internal/store"
	"github.com/harness/harness/schema"
)

// Find reads the event that a reference names, with the most parts that this log holds of it.
// In another origin's feed an event's position need not be its Seq, so it is searched for.
func (l *Log) Find(ctx context.Context, ref schema.Ref) (*schema.Event, error) {
	s := l.store.Stream(ref.Origin)
	if s == nil || s.Own {
		return l.Get(ctx, ref.Origin, ref.Seq)
	}
	position, err := positionInFeed(s, ref.Seq)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, fmt.Errorf("%w: %s", err, ref)
	case err != nil:
		return nil, l.store.ReadFailed(s, err)
	}
	return l.Get(ctx, ref.Origin, position)
}

// positionInFeed finds the latest copy of an event that has facts, or failing that the first copy.
func positionInFeed(s *store.Stream, seq uint64) (uint64, error) {
	spans, err := risingSpans(s, s.Last())
	if err != nil {
		return 0, err
	}
	var withoutFacts uint64
	for _, span := range slices.Backward(spans) {
		entry, err := bisect(s, span, seq)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return 0, err
		}
		if len(entry.Record.Facts) > 0 {
			return entry.Event.Position, nil
		}
		withoutFacts = entry.Event.Position
	}
	if withoutFacts == 0 {
		return 0, ErrNotFound
	}
	return withoutFacts, nil
}

func bisect(s *store.Stream, within span, seq uint64) (Entry, error) {
	for within.from <= within.to {
		middle := within.from + (within.to-within.from)/2
		entry, err := s.Get(middle)
		switch {
		case err != nil || entry.Event.Seq == seq:
			return entry, err
		case entry.Event.Seq < seq:
			within.from = middle + 1
		default:
			within.to = middle - 1
		}
	}
	return Entry{}, ErrNotFound
}
