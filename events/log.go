// Package events is the log: one hash-chained stream of events for each
// origin, kept by an embedded NATS JetStream server.
//
// A Log appends to the stream of its own origin and holds copies of others.
// An event is on disk when Append returns, and is checked whenever it is read.
// Chain and SignedHead verify records without a Log.
package events

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/harness/harness/schema"
)

// DefaultMaxBytes is the store limit when Options gives none.
const DefaultMaxBytes = 20 << 30

var (
	// ErrLocked means that another process has the log open.
	ErrLocked = errors.New("the log is open in another process")
	// ErrFull means that the disk is full or the store limit is reached. Nothing acknowledged is lost.
	ErrFull = errors.New("no room for more events")
	// ErrNotFound means that the log holds no such origin or position.
	ErrNotFound = errors.New("no such event")
	// ErrClosed means that the log was used after Close.
	ErrClosed = errors.New("the log is closed")
)

// Options are the settings of a Log. The zero value is usable.
type Options struct {
	// Operator and Host go into the first event of a new log.
	Operator, Host string
	// MaxBytes limits the size of all streams together.
	MaxBytes int64
	// Now is the clock of the events that the log makes itself.
	Now func() time.Time
}

// Head is the last event of the log's own origin.
type Head struct {
	Seq      uint64
	Hash     []byte
	Recorded schema.Time
}

// Log is an open log. Append is for one goroutine at a time; the rest is safe for any.
type Log struct {
	home    layout
	options Options
	origin  string
	lock    *flock.Flock
	signer  *signer
	keys    *textKeys
	marker  *marker
	costs   costs
	// surveyed is the state of the files when they were last looked over.
	surveyed inventory
	// suspect says that a reader has met damage since then.
	suspect atomic.Bool
	// readOnly marks the log of a Reader, which must write nothing.
	readOnly bool

	// serving is held for reading while the server is in use, and for writing to replace it.
	serving sync.RWMutex
	server  *embedded
	closed  bool

	receiving sync.Mutex
	gateway   atomic.Pointer[Gateway]

	mu      sync.Mutex
	head    Head
	streams map[string]*stream
	changed chan struct{}
	damage  []*DamageError
}

func (o Options) withDefaults() Options {
	o.MaxBytes = cmp.Or(o.MaxBytes, DefaultMaxBytes)
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// Origin is the id of the origin that this log appends to.
func (l *Log) Origin() string { return l.origin }

// Head returns the last event stored by this origin.
func (l *Log) Head() Head {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head
}

// Marks lists every origin held here, in order of id, with its last position.
func (l *Log) Marks() []schema.Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	marks := make([]schema.Mark, 0, len(l.streams))
	for _, origin := range slices.Sorted(maps.Keys(l.streams)) {
		if last := l.streams[origin].last.Load(); last > 0 {
			marks = append(marks, schema.Mark{Origin: origin, Position: last})
		}
	}
	return marks
}

// Changed returns a channel that is closed at the next append of any origin, or Forget.
// Take it before reading, so that no append goes unnoticed.
func (l *Log) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *Log) announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// Usage gives the bytes that the streams take, and the store limit.
func (l *Log) Usage() (used, limit int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.streams {
		used += s.bytes.Load()
	}
	return used, l.options.MaxBytes
}

// Forget destroys the keys of a scope's text, overwriting them on disk. That
// text then reads as schema.TextErased, and later text gets a new key.
func (l *Log) Forget(scope string) error {
	defer l.announce()
	digest := scopeDigest(scope)
	doomed := func(key TextKey) bool { return key.scope == digest }
	return errors.Join(l.keys.destroyAll(doomed), l.scrubAside(doomed))
}

func (l *Log) stream(origin string) *stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.streams[origin]
}

// Close signs and marks the head, stops the server and releases the lock.
func (l *Log) Close() error {
	l.serving.Lock()
	defer l.serving.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	running := l.server != nil
	l.stopServer()
	err := l.marker.close()
	if running && err == nil && !l.suspect.Load() {
		err = l.sealFiles()
	}
	return errors.Join(err, l.keys.close(), l.lock.Unlock())
}
