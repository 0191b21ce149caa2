package events

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/blocks"
	"github.com/harness/harness/schema"
)

var (
	errMissing    = errors.New("missing from the log's files")
	errBrokenLink = errors.New("the second does not carry the hash of the first")
	errNotHead    = errors.New("it is not the event that was signed as the head")
)

// DamageError names events that are missing or not as they were written.
type DamageError struct {
	Origin string
	// From and To are positions, inclusive. Both are 0 when a file is damaged but no event is known to be.
	From, To uint64
	Cause    error
}

func (d *DamageError) Error() string {
	switch d.From {
	case 0:
		return fmt.Sprintf("the log of origin %s is damaged: %v", d.Origin, d.Cause)
	case d.To:
		return fmt.Sprintf("the log is damaged at event %s:%d: %v", d.Origin, d.From, d.Cause)
	}
	return fmt.Sprintf("the log is damaged at events %s:%d to %d: %v", d.Origin, d.From, d.To, d.Cause)
}

func (d *DamageError) Unwrap() error { return d.Cause }

// damageAt blames one event, unless all that is wrong is that it is too new to read.
func damageAt(origin string, position uint64, cause error) error {
	if errors.Is(cause, schema.ErrNewerFormat) {
		return cause
	}
	return &DamageError{Origin: origin, From: position, To: position, Cause: cause}
}

func isDamage(err error) bool {
	_, damaged := errors.AsType[*DamageError](err)
	_, faulty := errors.AsType[*blocks.Fault](err)
	return damaged || faulty
}

// salvage answers damage met while JetStream is running, which may erase the
// rest of a bad block at any time: the block is copied to where Repair looks,
// and the next start checks every file. It returns the error that it is given.
func (l *Log) salvage(s *stream, err error) error {
	if !isDamage(err) {
		return err
	}
	l.suspect.Store(true)
	fault, ok := errors.AsType[*blocks.Fault](err)
	if !ok || !s.own || l.readOnly || l.Damage() != nil {
		return err
	}
	kept := filepath.Join(layout(filepath.Join(l.home.damaged(), "salvaged")).stream(s.origin).Messages(), filepath.Base(fault.Path))
	before, _ := os.Stat(kept)
	if now, statErr := os.Stat(fault.Path); statErr != nil || before != nil && before.Size() >= now.Size() {
		return err
	}
	if copyErr := atomicfile.Copy(fault.Path, kept); copyErr != nil {
		return errors.Join(err, copyErr)
	}
	return err
}

// Damage reports what was found wrong when the log was opened, as one or more
// *DamageError. A damaged log can be read as far as it is intact, but takes no
// events, and JetStream is kept from its files, until Repair has run.
func (l *Log) Damage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.damage) == 0 {
		return nil
	}
	const shown = 10
	var all []error
	for _, damage := range l.damage[:min(len(l.damage), shown)] {
		all = append(all, damage)
	}
	if more := len(l.damage) - shown; more > 0 {
		all = append(all, fmt.Errorf("and in %d more places", more))
	}
	return fmt.Errorf("%w; run `harness repair`", errors.Join(all...))
}
