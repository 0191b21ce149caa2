package history

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

const (
	// forgetAfter is how long a transcript is still checked after its last hook and its last change.
	forgetAfter = time.Hour
	// lastReadTime bounds the reading that delays the daemon's exit.
	lastReadTime = 2 * time.Second
)

// Follower logs the usage in the transcripts of live sessions, which their
// hooks do not carry. It reads only when it is asked to, and so costs nothing while idle.
type Follower struct {
	store Store
	wake  chan struct{}

	poking sync.Mutex
	// poked are the transcripts that have had a hook since they were last read.
	poked map[string]schema.Provider

	// turn is held while reading, and guards sessions.
	turn     chan struct{}
	sessions map[string]*followed
}

// followed is a transcript with its companions.
type followed struct {
	history    provider.History
	companions []string
	tails      map[string]*tail
	active     time.Time
}

// NewFollower makes a follower. It needs Run to read in the background.
func NewFollower(store Store) *Follower {
	return &Follower{
		store: store, wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		poked: map[string]schema.Provider{}, sessions: map[string]*followed{},
	}
}

// Follow notes that a transcript, which need not exist yet, may have grown. It never blocks.
func (f *Follower) Follow(name schema.Provider, transcript string) {
	if !filepath.IsAbs(transcript) || !namedLikeTranscript(transcript) {
		return
	}
	f.poking.Lock()
	f.poked[filepath.Clean(transcript)] = name
	f.poking.Unlock()
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Run reads what Follow names, until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	for {
		select {
		case <-f.wake:
			f.read(ctx, false)
		case <-ctx.Done():
			// A client writes its last lines after its last hook.
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastReadTime)
			defer cancel()
			f.CatchUp(last)
			return
		}
	}
}

// CatchUp returns once the log has all that the followed transcripts hold now.
// What cannot be logged is left for the next call.
func (f *Follower) CatchUp(ctx context.Context) { f.read(ctx, true) }

func (f *Follower) read(ctx context.Context, all bool) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return
	}
	now := time.Now()
	poked := f.takePoked(now)
	for path, session := range f.sessions {
		_, due := poked[path]
		idle := func() bool { return now.Sub(session.active) > forgetAfter }
		if !due && !all && !idle() {
			continue
		}
		if err := session.read(ctx, f.store, path, now); err != nil {
			if ctx.Err() == nil {
				slog.Error("a live transcript could not be logged", "file", path, "cause", err)
			}
			return
		}
		if idle() {
			delete(f.sessions, path)
		}
	}
}

func (f *Follower) takePoked(now time.Time) map[string]schema.Provider {
	f.poking.Lock()
	poked := f.poked
	f.poked = map[string]schema.Provider{}
	f.poking.Unlock()
	for path, name := range poked {
		if session := f.sessions[path]; session != nil {
			session.active = now
		} else if history, known := registry.History(name); known {
			f.sessions[path] = &followed{history: history, tails: map[string]*tail{}, active: now}
		}
	}
	return poked
}

// read fails only if the store does. A file that cannot be read is tried again when it changes.
func (s *followed) read(ctx context.Context, store Store, transcript string, now time.Time) (failure error) {
	visit := func(path string, info fs.FileInfo, err error) {
		if err != nil || failure != nil {
			return
		}
		t := s.tails[path]
		if t == nil {
			t = &tail{path: path, history: s.history}
			s.tails[path] = t
		}
		if t.unchanged(info) {
			return
		}
		s.active = now
		err = t.read(ctx, store, info)
		if refusal, fatal := errors.AsType[unlogged](err); fatal {
			failure = refusal.error
			delete(s.tails, path)
		} else if err != nil {
			slog.Error("a live transcript could not be read", "file", path, "cause", err)
		}
	}
	walk(transcript, visit)
	if s.companions == nil {
		s.companions = s.history.Companions(transcript)
	}
	for _, companion := range s.companions {
		walk(companion, visit)
	}
	return failure
}
