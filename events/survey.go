package events

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/blocks"
	"github.com/harness/harness/schema"
)

// inventory is the size and time of every file of the streams at a clean stop.
// While it still holds, JetStream will read no old block at start, and nor need we.
type inventory map[string][2]int64

func takeInventory(home layout) (inventory, error) {
	found := inventory{}
	err := filepath.WalkDir(home.streams(), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			found[path[len(home.streams()):]] = [2]int64{info.Size(), info.ModTime().UnixNano()}
		}
		return err
	})
	return found, err
}

// sealFiles notes a clean stop. A block that changed since it was last
// looked over may have been damaged meanwhile, so those are checked first.
func (l *Log) sealFiles() error {
	found, err := takeInventory(l.home)
	if err != nil {
		return err
	}
	for _, s := range l.allStreams() {
		if sound, err := l.changedBlocksSound(s, found); err != nil || !sound {
			return err
		}
	}
	return atomicfile.SaveJSON(l.home.inventory(), found)
}

func (l *Log) changedBlocksSound(s *stream, now inventory) (bool, error) {
	list, err := s.dir.List()
	if err != nil || len(list) == 0 {
		return s.last.Load() == 0, err
	}
	changed := slices.IndexFunc(list, func(block int) bool {
		name := s.dir.Path(block)[len(l.home.streams()):]
		return now[name] != l.surveyed[name]
	})
	if list[len(list)-1] != len(list) {
		return false, nil
	}
	if changed < 0 {
		return true, nil
	}
	found, err := s.scan(blocks.Place{Block: list[changed]})
	return found.sound() && found.last == s.last.Load(), err
}

// survey looks for damage before JetStream can hide it, and finds where each stream ends.
func (l *Log) survey() error {
	ends, mark, damage, err := l.expectedEnds()
	if err != nil {
		return err
	}
	saved, savedErr := atomicfile.LoadJSON[inventory](l.home.inventory())
	l.surveyed, err = takeInventory(l.home)
	untouched := savedErr == nil && err == nil && maps.Equal(saved, l.surveyed)

	for _, origin := range slices.Sorted(maps.Keys(ends)) {
		s := l.stream(origin)
		if s == nil {
			s = streamIn(l.home.streams(), origin, origin == l.origin)
		}
		found, err := s.survey(ends[origin], untouched)
		if err != nil {
			return err
		}
		damage = append(damage, found...)
		l.mu.Lock()
		l.streams[origin] = s
		l.mu.Unlock()
	}
	found, err := l.surveyHead(mark)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.damage = damage; found != nil && !slices.ContainsFunc(damage, found.within) {
		l.damage = append(damage, found)
	}
	if err := l.keys.check(mark.TextKeys); err != nil {
		l.damage = append(l.damage, &DamageError{Origin: l.origin, Cause: err})
	}
	return err
}

func (d *DamageError) within(other *DamageError) bool {
	return d.Origin == other.Origin && other.From <= d.From && d.To <= other.To
}

// expectedEnds gives, for each origin, the last position that is known to have been stored.
func (l *Log) expectedEnds() (ends map[string]uint64, mark headMark, damage []*DamageError, err error) {
	origins, err := l.home.origins()
	if err != nil {
		return nil, mark, nil, err
	}
	ends = map[string]uint64{l.origin: max(loadAcked(l.home, l.origin), l.Head().Seq)}
	for _, origin := range origins {
		ends[origin] += 0
	}
	mark, err = loadMark(l.home)
	if err == nil && (mark.Head.Origin != l.origin || !l.signer.owns(mark.Head.Key)) {
		err = fmt.Errorf("%s was not signed with the key in %s", l.home.mark(), l.home.signingKey())
	}
	switch {
	case errors.Is(err, schema.ErrNewerFormat):
		return nil, mark, nil, err
	case errors.Is(err, os.ErrNotExist):
		return ends, headMark{}, nil, nil
	case err != nil:
		return ends, headMark{}, []*DamageError{{Origin: l.origin, Cause: err}}, nil
	}
	for _, held := range mark.ends() {
		if ValidOrigin(held.Origin) {
			ends[held.Origin] = max(ends[held.Origin], held.Position)
		}
	}
	return ends, mark, nil, nil
}

// surveyHead compares the stream with the signed mark, and sets a head by which a damaged log can be read.
func (l *Log) surveyHead(mark headMark) (*DamageError, error) {
	own := l.stream(l.origin)
	head := Head{Seq: own.last.Load()}
	if stored, err := own.head(head.Seq); err == nil {
		head = stored
	} else if errors.Is(err, schema.ErrNewerFormat) {
		return nil, err
	}
	l.mu.Lock()
	l.head = head
	l.mu.Unlock()

	if mark.Head.Seq == 0 && head.Seq > 1 {
		return &DamageError{Origin: l.origin, Cause: fmt.Errorf("%s is missing, so a lost tail would go unnoticed", l.home.mark())}, nil
	}
	for _, seq := range []uint64{mark.Head.Seq, head.Seq} {
		if seq == 0 {
			continue
		}
		stored, err := own.head(seq)
		if err == nil && seq == mark.Head.Seq && !bytes.Equal(stored.Hash, mark.Head.Hash) {
			err = damageAt(l.origin, seq, errNotHead)
		}
		if damage, ok := errors.AsType[*DamageError](err); ok {
			return damage, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// survey checks a stream's files: all of them, or when they are untouched, the last block.
func (s *stream) survey(expected uint64, untouched bool) ([]*DamageError, error) {
	var start blocks.Place
	var err error
	if untouched {
		if start, err = s.dir.Locate(expected); err != nil {
			return nil, err
		}
	}
	found, err := s.scan(start)
	if err != nil {
		return nil, err
	}
	damage, last := found.damage, found.last
	if last < expected || found.tail != nil && !found.tail.Torn {
		// Bad bytes at the end held at least one event, which may have been acknowledged.
		lost := &DamageError{Origin: s.origin, From: last + 1, To: max(expected, last+1), Cause: errMissing}
		if found.tail != nil {
			lost.Cause = found.tail
		}
		damage, last = append(damage, lost), lost.To
	}
	if err := s.dir.CheckMeta(); err != nil && len(damage) == 0 {
		damage = append(damage, &DamageError{Origin: s.origin, Cause: err})
	}
	s.last.Store(last)
	return damage, nil
}

// findings is what a scan of a stream's files found.
type findings struct {
	last   uint64
	damage []*DamageError
	// tail is a fault that no message follows.
	tail *blocks.Fault
}

func (f findings) sound() bool { return len(f.damage) == 0 && f.tail == nil }

// scan checks the checksums and the numbering from the start of a block on.
func (s *stream) scan(start blocks.Place) (f findings, err error) {
	anchored := start.Block <= 1
	for found, err := range s.dir.Scan(start) {
		if fault, ok := errors.AsType[*blocks.Fault](err); ok {
			if f.tail == nil {
				f.tail = fault
			}
			continue
		} else if err != nil {
			return f, err
		}
		cause := errMissing
		if f.tail != nil {
			cause = f.tail
		} else if !looksLikeRecord(found.Data) {
			f.tail = &blocks.Fault{Path: s.dir.Path(found.Place.Block), Offset: found.Place.Offset}
			continue
		}
		switch {
		case found.Seq <= f.last:
			f.damage = append(f.damage, &DamageError{Origin: s.origin, Cause: fmt.Errorf("%s repeats event %d", s.dir.Path(found.Place.Block), found.Seq)})
		case anchored && found.Seq > f.last+1:
			f.damage = append(f.damage, &DamageError{Origin: s.origin, From: f.last + 1, To: found.Seq - 1, Cause: cause})
		case f.tail != nil:
			f.damage = append(f.damage, &DamageError{Origin: s.origin, Cause: cause})
		}
		s.remember(&found)
		f.last, f.tail, anchored = max(f.last, found.Seq), nil, true
	}
	return f, nil
}

// looksLikeRecord catches a damaged length, which moves the start of the data and leaves the checksum as it was.
func looksLikeRecord(data []byte) bool {
	return len(data) > 0 && bytes.HasPrefix(data[1:], []byte("\xa6header"))
}
