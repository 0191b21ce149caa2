// Package replay proves that the views and decisions follow from the log, and
// shows the views as they were at any moment.
package replay

import (
	"context"
	"fmt"
	"iter"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Log is the events of one machine: its own, and its copies of other origins'. *events.Log is one.
type Log interface {
	projections.Source
	Origin() string
}

// walker folds a log in the order in which its own origin saw it: before each
// decision, other origins are folded exactly as far as they had been then.
type walker struct {
	log   Log
	store *projections.Store
	// ends bounds each origin, so that a walk is not drawn out by new events.
	ends []schema.Mark
	// until, if set, ends each origin at its first event that it rejects.
	until func(*schema.Event) bool
	// visit, if set, sees each event just before it is folded.
	visit func(*schema.Event)

	foreign map[string]*foreignFeed
	folded  uint64
}

type foreignFeed struct {
	next func() (*schema.Event, error, bool)
	stop func()
}

func (w *walker) run(ctx context.Context) error {
	w.foreign = map[string]*foreignFeed{}
	defer func() {
		for _, feed := range w.foreign {
			feed.stop()
		}
	}()
	for e, err := range w.read(ctx, w.log.Origin()) {
		if err == nil {
			err = w.advance(ctx, e.Facts.Seen)
		}
		if err == nil {
			err = w.fold(e)
		}
		if err != nil {
			return err
		}
	}
	if err := w.advance(ctx, w.ends); err != nil {
		return err
	}
	return w.store.Flush()
}

func (w *walker) read(ctx context.Context, origin string) iter.Seq2[*schema.Event, error] {
	return func(yield func(*schema.Event, error) bool) {
		from := w.store.Position(origin) + 1
		for _, end := range w.ends {
			if end.Origin != origin || end.Position < from {
				continue
			}
			for e, err := range w.log.Read(ctx, origin, from, end.Position) {
				pastEnd := err == nil && w.until != nil && !w.until(e)
				if pastEnd || !yield(e, err) {
					return
				}
			}
		}
	}
}

// advance folds other origins up to the given marks.
func (w *walker) advance(ctx context.Context, marks []schema.Mark) error {
	for _, mark := range marks {
		if mark.Origin == w.log.Origin() {
			continue
		}
		feed := w.foreign[mark.Origin]
		if feed == nil {
			feed = new(foreignFeed)
			feed.next, feed.stop = iter.Pull2(w.read(ctx, mark.Origin))
			w.foreign[mark.Origin] = feed
		}
		for w.store.Position(mark.Origin) < mark.Position {
			e, err, more := feed.next()
			if !more {
				break
			}
			if err == nil {
				err = w.fold(e)
			}
			if err != nil {
				return fmt.Errorf("the copy of origin %s: %w", mark.Origin, err)
			}
		}
	}
	return nil
}

func (w *walker) fold(e *schema.Event) error {
	if w.visit != nil {
		w.visit(e)
	}
	w.store.Apply(e)
	w.folded++
	return w.store.FlushIfLarge()
}
