package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/harness/harness/schema"
)

const carryBatch = 2000

// Renewal says what NewOrigin did.
type Renewal struct {
	// Origin is the new origin.
	Origin string      `json:"origin"`
	Fork   schema.Fork `json:"fork"`
	// SetAside is the directory that keeps the old origin's log as it was here.
	SetAside string `json:"set_aside"`
}

// NewOrigin gives a home whose log is not open a new origin, as the way out of
// a fork. Every event whose facts the hub lacks is recorded again under the new
// origin; the others come back with the next sync, as another machine's would.
// The views must be rebuilt afterwards.
func NewOrigin(ctx context.Context, home string, hub Feeds, o Options) (renewal Renewal, err error) {
	old, err := openFiles(layout(home), o)
	if err != nil {
		return renewal, err
	}
	defer func() { err = errors.Join(err, old.home.clearScratch(), old.Close()) }()
	if err := errors.Join(old.survey(), old.Damage()); err != nil {
		return renewal, err
	}
	onHub, err := hub.fetch(ctx, old.home.scratch(), old.origin)
	if err != nil {
		return renewal, fmt.Errorf("fetch this origin's events from the hub: %w", err)
	}
	first, err := old.stream(old.origin).head(1)
	if err != nil {
		return renewal, err
	}
	// The new origin is dated like the old, so that the events it takes over keep their times.
	o.Now = first.Recorded.Std
	next, err := Open(filepath.Join(old.home.scratch(), "home"), o)
	if err != nil {
		return renewal, err
	}
	next.options.Now = old.options.Now
	renewal = Renewal{Origin: next.origin, SetAside: string(old.home.aside(old.options.Now()))}
	renewal.Fork, err = carryOver(ctx, old, onHub, next)
	if err := errors.Join(err, next.Close()); err != nil {
		return Renewal{}, err
	}
	return renewal, old.handOver(next, layout(renewal.SetAside))
}

// carryOver appends to next what old has and the hub does not.
func carryOver(ctx context.Context, old *Log, onHub *stream, next *Log) (schema.Fork, error) {
	fork := schema.Fork{Origin: old.origin}
	theirs, stop := iter.Pull2(onHub.entries(ctx, 1, onHub.last.Load()))
	defer stop()
	var batch []*schema.Event
	for entry, err := range old.Entries(ctx, old.origin, 1, 0) {
		their, theirErr, more := theirs()
		if err := errors.Join(err, theirErr); err != nil {
			return fork, err
		}
		e, same := entry.Event, more && bytes.Equal(their.Record.Header, entry.Record.Header)
		if same {
			fork.Common = e.Seq
		}
		// The settings of sharing go along in their places, so that no more is disclosed than was.
		if e.Kind != schema.SyncShared && (same && len(their.Record.Facts) > 0 || isLandmark(e) || len(entry.Record.Facts) == 0) {
			continue
		}
		if _, err := old.keys.openText(e, entry.Record.Text); err != nil {
			return fork, err
		}
		// The views that the decision saw were the old origin's, so it can no longer be checked.
		e.Facts.Seen, e.Facts.TextDropped = nil, e.Facts.TextDropped || e.Facts.Decision != nil
		fork.Carried++
		if batch = append(batch, e); len(batch) == carryBatch {
			if err := next.adopt(ctx, batch); err != nil {
				return fork, err
			}
			batch = nil
		}
	}
	note := next.ownEvent(schema.SyncForked)
	note.Facts.Fork = &fork
	return fork, next.adopt(ctx, append(batch, note))
}

// adopt appends events as this origin's, whoever's they were.
func (l *Log) adopt(ctx context.Context, batch []*schema.Event) error {
	head := l.Head()
	for _, e := range batch {
		head.Seq, head.Recorded = head.Seq+1, max(head.Recorded, e.Recorded)
		e.Origin, e.Seq, e.Recorded, e.Missing = l.origin, head.Seq, head.Recorded, 0
	}
	return l.Append(ctx, batch)
}

// handOver puts a closed log's stream and keys in place of this one's, which go aside.
func (l *Log) handOver(next *Log, aside layout) error {
	if err := l.keys.merge(next.keys.slots); err != nil {
		return err
	}
	return l.home.swap([]move{
		{string(l.home.stream(l.origin)), string(aside.stream(l.origin))},
		{l.home.acked(), aside.acked()},
		{l.home.mark(), aside.mark()},
		{l.home.signingKey(), aside.signingKey()},
		{string(next.home.stream(next.origin)), string(l.home.stream(next.origin))},
		{next.home.mark(), l.home.mark()},
		{next.home.signingKey(), l.home.signingKey()},
	}...)
}
