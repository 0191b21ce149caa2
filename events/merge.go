package events

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/harness/harness/schema"
)

// run is a stretch of a feed in which Seq only rises, and a cursor in it.
type run struct {
	next  func() (Entry, error, bool)
	entry Entry
}

// merged yields each event of a feed once, in order of Seq, with the most parts that the feed holds of it.
func (s *stream) merged(ctx context.Context, last uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := s.merge(ctx, last, yield); err != nil {
			yield(Entry{}, err)
		}
	}
}

func (s *stream) merge(ctx context.Context, last uint64, yield func(Entry, error) bool) error {
	marks, err := s.landmarks(last)
	if err != nil {
		return err
	}
	// Earlier events are repeated only straight after a change of sharing.
	var runs []*run
	from := uint64(1)
	for _, to := range append(positionsOf(marks, schema.SyncShared), last) {
		next, stop := iter.Pull2(s.entries(ctx, from, to))
		defer stop()
		runs, from = append(runs, &run{next: next}), to+1
	}
	var chain Chain
	for {
		var fullest Entry
		if runs, fullest, err = s.takeNext(runs); err != nil || fullest.Event == nil {
			return err
		}
		if err := chain.link(fullest.Event, fullest.Record.Hash()); err != nil {
			return err
		}
		if !yield(fullest, nil) {
			return nil
		}
	}
}

// takeNext takes the lowest Seq from every run that is at it, and drops the runs that have ended.
func (s *stream) takeNext(runs []*run) (left []*run, fullest Entry, err error) {
	for _, r := range runs {
		if r.entry.Event == nil {
			if r.entry, err, _ = r.next(); err != nil {
				return nil, fullest, err
			}
		}
		if e := r.entry.Event; e != nil && (fullest.Event == nil || e.Seq < fullest.Event.Seq) {
			fullest = r.entry
		}
	}
	runs = slices.DeleteFunc(runs, func(r *run) bool { return r.entry.Event == nil })
	for _, r := range runs {
		if r.entry.Event.Seq != fullest.Event.Seq {
			continue
		}
		if !bytes.Equal(r.entry.Record.Header, fullest.Record.Header) {
			return nil, fullest, damageAt(s.origin, r.entry.Event.Position, errors.New("it repeats an event with another header"))
		}
		if len(r.entry.Record.Facts) > 0 {
			fullest = r.entry
		}
		r.entry = Entry{}
	}
	return runs, fullest, nil
}
