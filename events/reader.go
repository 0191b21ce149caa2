package events

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/harness/harness/schema"
)

const readerPollEvery = 100 * time.Millisecond

// Reader reads a home's log, text included, from a program of your own. It
// takes no lock and writes nothing, so it works whether or not the daemon is
// running. It is a projections.Source, and sees the log as of the last Refresh.
type Reader struct {
	home layout

	mu       sync.Mutex
	log      *Log
	keysFile os.FileInfo
}

// OpenReader opens the log in a home for reading.
func OpenReader(home string) (*Reader, error) {
	r := &Reader{home: layout(home), log: new(Log)}
	if err := r.Refresh(); err != nil {
		return nil, fmt.Errorf("read the log in %s: %w", home, err)
	}
	return r, nil
}

// Refresh takes in what has been appended or erased since. Other origins' events show within a second of arriving.
func (r *Reader) Refresh() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	mark, err := loadMark(r.home)
	if err != nil {
		return err
	}
	origin := mark.Head.Origin
	next := &Log{home: r.home, origin: origin, keys: r.log.keys, streams: map[string]*stream{}, readOnly: true}
	next.head = Head{Seq: mark.Head.Seq, Hash: mark.Head.Hash}
	if acked := loadAcked(r.home, origin); acked > mark.Head.Seq {
		next.head, mark.Head.Seq = Head{Seq: acked}, acked
	}
	for _, end := range mark.ends() {
		s := r.log.streams[end.Origin]
		if s == nil || r.log.origin != origin {
			s = streamIn(r.home.streams(), end.Origin, end.Origin == origin)
		}
		s.last.Store(end.Position)
		next.streams[end.Origin] = s
	}

	// Keys are saved before the events that need them, so they are read after the head.
	info, err := os.Stat(r.home.textKeys())
	if err != nil {
		return err
	}
	if old := r.keysFile; old == nil || old.Size() != info.Size() || !old.ModTime().Equal(info.ModTime()) || time.Since(info.ModTime()) < time.Second {
		data, err := os.ReadFile(r.home.textKeys())
		if err != nil {
			return err
		}
		next.keys = parseTextKeys(data, origin)
	}
	r.log, r.keysFile = next, info
	return nil
}

// Wait returns once a Refresh has found something new.
func (r *Reader) Wait(ctx context.Context) error {
	marks, erasures := r.Marks(), r.Erasures()
	for slices.Equal(marks, r.Marks()) && erasures == r.Erasures() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(readerPollEvery):
		}
		if err := r.Refresh(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) current() *Log {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log
}

// Origin is the home's own origin.
func (r *Reader) Origin() string { return r.current().Origin() }

// Marks is Log.Marks.
func (r *Reader) Marks() []schema.Mark { return r.current().Marks() }

// Erasures is Log.Erasures.
func (r *Reader) Erasures() int { return r.current().Erasures() }

// Read is Log.Read.
func (r *Reader) Read(ctx context.Context, origin string, from, to uint64) iter.Seq2[*schema.Event, error] {
	return r.current().Read(ctx, origin, from, to)
}
