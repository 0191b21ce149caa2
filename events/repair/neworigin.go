package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"time"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/internal/store"
	"github.com/harness/harness/schema"
)

const carryBatchEvents = 2000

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
func NewOrigin(ctx context.Context, home string, hub events.Feeds, o events.Options) (_ Renewal, err error) {
	o = o.WithDefaults()
	old, err := store.Open(store.Home(home), o.MaxBytes)
	if err != nil {
		return Renewal{}, err
	}
	defer func() { err = errors.Join(err, old.Home.ClearScratch(), old.Close()) }()
	if err := errors.Join(old.Scan(), old.Damage()); err != nil {
		return Renewal{}, err
	}
	onHub, err := fetchFromHub(ctx, hub, old.Home, old.Origin)
	if err != nil {
		return Renewal{}, err
	}
	next, err := openSuccessor(old, o)
	if err != nil {
		return Renewal{}, fmt.Errorf("make the new origin: %w", err)
	}
	fork, err := carryOver(ctx, events.Over(old, o), onHub, next, o.Now)
	if err := errors.Join(err, next.Close()); err != nil {
		return Renewal{}, fmt.Errorf("carry events over to the new origin: %w", err)
	}
	aside := old.Home.NewAside(o.Now())
	return Renewal{Origin: next.Origin(), Fork: fork, SetAside: string(aside)}, handOver(old, next.Store(), aside)
}

// openSuccessor makes a log in the old one's scratch directory. Its first event is dated
// like the old one's, so that the events which it takes over can keep their times.
func openSuccessor(old *store.Store, o events.Options) (*events.Log, error) {
	first, err := old.Own().Get(1)
	if err != nil {
		return nil, err
	}
	o.Now = first.Event.Recorded.Std
	return events.Open(filepath.Join(old.Home.Scratch(), "home"), o)
}

// carryOver appends to next what old has and the hub does not, and then an event that records the fork.
func carryOver(ctx context.Context, old *events.Log, onHub source, next *events.Log, now func() time.Time) (schema.Fork, error) {
	fork := schema.Fork{Origin: old.Origin()}
	nextOnHub, stop := iter.Pull2(onHub.Intact(ctx, 1))
	defer stop()
	var batch []*schema.Event
	for entry, err := range old.Entries(ctx, old.Origin(), 1, 0) {
		theirs, hubErr, _ := nextOnHub()
		if err := errors.Join(err, hubErr); err != nil {
			return fork, err
		}
		e := entry.Event
		same := bytes.Equal(theirs.Record.Header, entry.Record.Header)
		if same {
			fork.Common = e.Seq
		}
		if factsOnHub := same && len(theirs.Record.Facts) > 0; !needsCarrying(entry, factsOnHub) {
			continue
		}
		if _, err := old.Store().TextKeys.Decrypt(e.Origin, e, entry.Record.Text); err != nil {
			return fork, err
		}
		// The views that a decision saw were the old origin's, so it can no longer be checked.
		e.Facts.Seen = nil
		e.Facts.TextDropped = e.Facts.TextDropped || e.Facts.Decision != nil
		fork.Carried++
		batch = append(batch, e)
		if len(batch) == carryBatchEvents {
			if err := appendAsOwn(ctx, next, batch); err != nil {
				return fork, err
			}
			batch = nil
		}
	}
	forked := next.Store().NewEvent(schema.SyncForked, now())
	forked.Facts.Fork = &fork
	return fork, appendAsOwn(ctx, next, append(batch, forked))
}

func needsCarrying(entry events.Entry, factsOnHub bool) bool {
	switch {
	case entry.Event.Kind == schema.SyncShared:
		// The settings of sharing go along in their places, so that no more is disclosed than was.
		return true
	case store.IsControl(entry.Event):
		// The other control events are about the old origin's own keys and gaps.
		return false
	}
	return len(entry.Record.Facts) > 0 && !factsOnHub
}

// appendAsOwn appends events as the log's own, whichever origin's they were.
func appendAsOwn(ctx context.Context, log *events.Log, batch []*schema.Event) error {
	head := log.Head()
	recorded := head.Recorded
	for i, e := range batch {
		recorded = max(recorded, e.Recorded)
		e.Origin = log.Origin()
		e.Seq = head.Seq + uint64(i) + 1
		e.Recorded = recorded
		e.Missing = 0
	}
	return log.Append(ctx, batch)
}

// handOver puts a closed store's stream and keys in place of the old one's, which go aside.
func handOver(old, next *store.Store, aside store.Home) error {
	if err := old.TextKeys.Merge(next.TextKeys.All()); err != nil {
		return err
	}
	home := old.Home
	return home.Swap(
		store.Move{From: string(home.StreamDir(old.Origin)), To: string(aside.StreamDir(old.Origin))},
		store.Move{From: home.AckedFile(), To: aside.AckedFile()},
		store.Move{From: home.HeadFile(), To: aside.HeadFile()},
		store.Move{From: home.SigningKey(), To: aside.SigningKey()},
		store.Move{From: string(next.Home.StreamDir(next.Origin)), To: string(home.StreamDir(next.Origin))},
		store.Move{From: next.Home.HeadFile(), To: home.HeadFile()},
		store.Move{From: next.Home.SigningKey(), To: home.SigningKey()},
	)
}
