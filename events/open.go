package events

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

// Open locks and opens the log in a home, creating it with a new origin if
// there is none. It fails with ErrLocked when another process has it, and with
// schema.ErrNewerFormat when a later release wrote it. A damaged log opens for
// reading only: see Damage.
func Open(home string, o Options) (*Log, error) {
	l, err := openFiles(layout(home), o)
	if err != nil {
		return nil, err
	}
	err = l.start()
	if err == nil && l.Damage() == nil && l.Head().Seq == 0 {
		err = l.createOrigin()
	}
	if _, unmarked := os.Stat(l.home.mark()); err == nil && unmarked != nil {
		// A second event must never be stored without a mark, even if the first was by a process that was then killed.
		err = l.marker.flush()
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// openFiles takes the lock and loads the keys, but leaves the streams alone.
func openFiles(home layout, o Options) (*Log, error) {
	lock, err := lockHome(home)
	if err != nil {
		return nil, err
	}
	l := &Log{home: home, options: o.withDefaults(), lock: lock, streams: map[string]*stream{}}
	if err := errors.Join(home.finishSwap(), home.clearScratch()); err != nil {
		return nil, errors.Join(err, l.lock.Unlock())
	}
	if l.signer, err = openSigner(home); err != nil {
		return nil, errors.Join(err, l.lock.Unlock())
	}
	l.origin = l.signer.state().Origin
	if l.keys, err = openTextKeys(home.textKeys(), l.origin); err != nil {
		return nil, errors.Join(err, l.lock.Unlock())
	}
	if l.marker, err = openMarker(l); err != nil {
		return nil, errors.Join(err, l.keys.close(), l.lock.Unlock())
	}
	return l, nil
}

func lockHome(home layout) (*flock.Flock, error) {
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(home.lock())
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the log: %w", err)
	} else if !locked {
		return nil, ErrLocked
	}
	return lock, nil
}

func openSigner(home layout) (*signer, error) {
	s, err := loadSigner(home.signingKey())
	if !errors.Is(err, os.ErrNotExist) {
		return s, err
	}
	origins, err := home.origins()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(home.mark()); err == nil || len(origins) > 0 {
		return nil, fmt.Errorf("%s holds a log, but its key %s is missing: run `harness restore` with a backup", home, home.signingKey())
	}
	return createSigner(home.signingKey())
}

func (l *Log) createOrigin() error {
	e := l.ownEvent(schema.OriginCreated)
	e.Seq = 1
	e.Facts.Identity = &schema.Identity{Key: l.PublicKey(), Operator: l.options.Operator, Host: l.options.Host}
	return l.Append(context.Background(), []*schema.Event{e})
}

// start looks the files over and, if they are sound, hands them to JetStream.
// The caller holds l.serving, or is the only user of the log.
func (l *Log) start() error {
	if err := l.survey(); err != nil || l.Damage() != nil {
		return err
	}
	if err := atomicfile.Remove(l.home.inventory()); err != nil {
		return err
	}
	server, err := startServer(l.home.store(), l.admits)
	if err != nil {
		return l.diagnose(err)
	}
	l.server = server
	if err := l.attach(); err != nil {
		l.stopServer()
		return l.diagnose(err)
	}
	return nil
}

// attach opens every stream. JetStream may have finished a batch that a crash
// interrupted, so it has the last word on where each one ends.
func (l *Log) attach() error {
	for _, s := range l.allStreams() {
		last, bytes, err := l.server.ensureStream(s.origin)
		if err != nil {
			return err
		}
		if surveyed := s.last.Load(); last < surveyed {
			return &DamageError{Origin: s.origin, From: last + 1, To: surveyed,
				Cause: errors.New("JetStream does not see them; run `harness repair`")}
		}
		s.last.Store(last)
		s.bytes.Store(bytes)
	}
	own := l.stream(l.origin)
	if own.last.Load() == 0 {
		return nil
	}
	head, err := own.head(own.last.Load())
	if err != nil {
		return err
	}
	return l.advance(head)
}

func (l *Log) allStreams() []*stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	streams := make([]*stream, 0, len(l.streams))
	for _, origin := range slices.Sorted(maps.Keys(l.streams)) {
		streams = append(streams, l.streams[origin])
	}
	return streams
}

func (l *Log) stopServer() {
	if l.server != nil {
		l.server.stop()
		l.server = nil
	}
}

// restart replaces a server that has failed, unless that has been done.
func (l *Log) restart(failed *embedded) error {
	l.serving.Lock()
	defer l.serving.Unlock()
	if l.closed {
		return ErrClosed
	}
	if l.server != failed {
		return nil
	}
	l.stopServer()
	if err := l.start(); err != nil {
		return err
	}
	return l.Damage()
}

// ensureServing tries again to start a server that could not be restarted, on a full disk, say.
func (l *Log) ensureServing() error {
	l.serving.RLock()
	running := l.server != nil
	l.serving.RUnlock()
	if running {
		return nil
	}
	if err := l.Damage(); err != nil {
		return err
	}
	if err := l.checkRoom(0); err != nil {
		return err
	}
	return l.restart(nil)
}
