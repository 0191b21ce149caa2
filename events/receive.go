package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/harness/harness/schema"
)

// ErrUnverified means that what was offered as an origin's feed is not what that origin signed.
var ErrUnverified = errors.New("the events do not verify")

// Receive verifies consecutive batches of another origin's feed, against its
// chain and its key, and appends to the copy here the items that it lacks. The
// keys of their text must have been added already.
func (l *Log) Receive(ctx context.Context, origin string, batches []Batch) error {
	if origin == l.origin || !ValidOrigin(origin) {
		return fmt.Errorf("%q is not another origin", origin)
	}
	l.receiving.Lock()
	defer l.receiving.Unlock()
	if err := errors.Join(ctx.Err(), l.ensureServing()); err != nil {
		return err
	}
	if used, limit := l.Usage(); used > limit/10*9 {
		return fmt.Errorf("%w: the last tenth of the store limit is kept for this machine's own events; raise the limit", ErrFull)
	}
	s := l.stream(origin)
	if s == nil {
		s = streamIn(l.home.streams(), origin, false)
	}
	checker, err := s.takeChecker()
	if err != nil {
		return err
	}
	entries, err := checker.add(batches)
	messages := make([]*nats.Msg, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		messages[i], err = entries[i].message()
	}
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := l.hold(s); err != nil {
		return err
	}
	defer l.announce()
	if err := l.store(s, messages); err != nil {
		return err
	}
	s.checker = checker
	l.marker.schedule()
	return nil
}

// hold makes sure that an origin has a stream here.
func (l *Log) hold(s *stream) error {
	if l.stream(s.origin) != nil {
		return nil
	}
	return l.withServer(func(e *embedded) error {
		if _, _, err := e.ensureStream(s.origin); err != nil {
			return l.diagnose(err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.streams[s.origin] = s
		return nil
	})
}

// feedChecker verifies a feed as it arrives.
type feedChecker struct {
	origin   string
	position uint64
	chain    Chain
	// repeatFrom is the lowest Seq that may now be repeated, or 0 when none may.
	repeatFrom uint64
}

// takeChecker returns a checker that stands at the end of the stream. The
// stream keeps none meanwhile, so a failure cannot leave it one that has run ahead.
func (s *stream) takeChecker() (*feedChecker, error) {
	c, last := s.checker, s.last.Load()
	if s.checker = nil; c != nil && c.position == last {
		return c, nil
	}
	c = &feedChecker{origin: s.origin, position: last}
	if last == 0 {
		return c, nil
	}
	marks, err := s.landmarks(last)
	if err != nil {
		return nil, err
	}
	tip, err := s.open(last)
	if err != nil {
		return nil, err
	}
	lastSeq := tip.Event.Seq
	for _, e := range marks {
		if e.Facts.Identity != nil && e.Kind != schema.SyncShared {
			c.chain.key = e.Facts.Identity.Key
		}
		if e.Kind == schema.SyncShared && e.Seq >= lastSeq {
			if tip, err = s.open(e.Position); err != nil {
				return nil, err
			}
			c.repeatFrom = lastSeq%e.Seq + 1
		}
	}
	c.chain.origin, c.chain.last, c.chain.lastLost = s.origin, tip.head(), tip.Event.Kind == schema.LogLost
	return c, nil
}

// add verifies batches, and returns their items beyond the checker's position.
func (c *feedChecker) add(batches []Batch) ([]Entry, error) {
	entries, err := c.check(batches)
	if err != nil && !errors.Is(err, schema.ErrNewerFormat) {
		// The cause is not wrapped: damage in what was offered is no damage to this log.
		return nil, fmt.Errorf("%w: origin %s, after item %d: %s", ErrUnverified, c.origin, c.position, err.Error())
	}
	return entries, err
}

func (c *feedChecker) check(batches []Batch) (entries []Entry, err error) {
	known := c.chain.key
	for i := range batches {
		b, seal := &batches[i], &batches[i].Seal
		switch {
		case seal.Origin != c.origin || seal.First == 0 || seal.Last+1-seal.First != uint64(len(b.Records)):
			return nil, errors.New("a batch is not the one that its seal describes")
		case seal.First > c.position+1 || i > 0 && (seal.First != batches[i-1].Seal.Last+1 || !bytes.Equal(seal.Before, batches[i-1].Seal.Digest)):
			return nil, errors.New("a batch does not follow the one before")
		case !bytes.Equal(b.digest(), seal.Digest):
			return nil, errors.New("a batch does not match its seal")
		}
		for _, r := range b.Records[min(c.position+1-seal.First, uint64(len(b.Records))):] {
			entry, err := c.addItem(r)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, nil
	}
	return entries, c.checkSeal(&batches[len(batches)-1].Seal, known)
}

func (c *feedChecker) addItem(r schema.Record) (Entry, error) {
	e, err := r.Open()
	switch {
	case err != nil:
	case e.Origin != c.origin || c.position == 0 && e.Seq != 1:
		err = fmt.Errorf("event %s does not belong there", e.Ref())
	case e.Seq > c.chain.last.Seq:
		err = c.chain.link(e, r.Hash())
		if c.repeatFrom = 0; e.Kind == schema.SyncShared {
			c.repeatFrom = 1
		}
	case c.repeatFrom == 0 || e.Seq < c.repeatFrom || e.Seq == c.chain.last.Seq || isLandmark(e):
		err = fmt.Errorf("event %d is repeated out of turn", e.Seq)
	default:
		c.repeatFrom = e.Seq + 1
	}
	if err != nil {
		return Entry{}, err
	}
	c.position++
	e.Position = c.position
	return Entry{Event: e, Record: r}, nil
}

// checkSeal verifies one seal, which covers the batches before it too. Its key
// must descend from the one known before them, whatever they say themselves.
func (c *feedChecker) checkSeal(seal *Seal, known []byte) error {
	for _, key := range [][]byte{known, c.chain.key} {
		if key != nil && !seal.Lineage.Leads(c.origin, key, seal.Key) {
			return errors.New("the seal is not made with the origin's key")
		}
	}
	if !Verify(seal.Key, seal.message(), seal.Signature) {
		return errors.New("the seal's signature is not valid")
	}
	if seal.Tip != c.chain.last.Seq || !bytes.Equal(seal.TipHash, c.chain.last.Hash) {
		return errors.New("the seal is for another chain")
	}
	return nil
}
