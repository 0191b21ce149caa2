package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/events/internal/store"

	"github.com/harness/harness/schema"
)

// ErrUnverified means that what was offered as an origin's feed is not what that origin signed.
var ErrUnverified = errors.New("the events do not verify")

// Receive verifies consecutive batches of another origin's feed, against its
// chain and its key, and appends to the copy here the items that it lacks. The
// keys of their text must have been added already.
func (l *Log) Receive(ctx context.Context, origin string, batches []Batch) error {
	if origin == l.Origin() || !ValidOrigin(origin) {
		return fmt.Errorf("%q is not another origin", origin)
	}
	l.receiving.Lock()
	defer l.receiving.Unlock()
	if err := errors.Join(ctx.Err(), l.store.EnsureRunning()); err != nil {
		return err
	}
	if used, limit := l.Usage(); used > limit/10*9 {
		return fmt.Errorf("%w: the last tenth of the store limit is kept for this machine's own events; raise the limit", ErrFull)
	}
	s := l.store.StreamOrNew(origin)
	checker, err := l.takeChecker(s)
	if err != nil {
		return fmt.Errorf("read the end of the feed of origin %s: %w", origin, err)
	}
	entries, err := checker.add(batches)
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := l.store.AppendCopy(s, entries); err != nil {
		return err
	}
	l.checkers[origin] = checker
	return nil
}

// takeChecker returns a checker that stands at the end of a feed. The log keeps
// none meanwhile, so that a failure cannot leave it one that has run ahead.
func (l *Log) takeChecker(s *store.Stream) (*feedChecker, error) {
	kept := l.checkers[s.Origin]
	delete(l.checkers, s.Origin)
	if kept != nil && kept.position == s.Last() {
		return kept, nil
	}
	return checkerAtEnd(s)
}

// feedChecker verifies a feed as it arrives.
type feedChecker struct {
	origin   string
	position uint64
	chain    Chain
	// repeatFrom is the lowest Seq that may now be repeated, or 0 when none may.
	repeatFrom uint64
}

// checkerAtEnd works out, from the control events and the last item, the state of a checker that has seen the whole stream.
func checkerAtEnd(s *store.Stream) (*feedChecker, error) {
	c := &feedChecker{origin: s.Origin, position: s.Last()}
	if c.position == 0 {
		return c, nil
	}
	controls, err := s.ControlEvents(c.position)
	if err != nil {
		return nil, err
	}
	last, err := s.Get(c.position)
	if err != nil {
		return nil, err
	}
	tip := last
	for _, e := range controls {
		if e.Kind != schema.SyncShared {
			if e.Facts.Identity != nil {
				c.chain.key = e.Facts.Identity.Key
			}
			continue
		}
		if e.Seq < last.Event.Seq {
			continue
		}
		// The feed ends in this change of sharing, or among the earlier events that follow it.
		if tip, err = s.Get(e.Position); err != nil {
			return nil, err
		}
		c.repeatFrom = 1
		if last.Event.Seq < e.Seq {
			c.repeatFrom = last.Event.Seq + 1
		}
	}
	c.chain.moveTo(tip)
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
	keyBefore := c.chain.key
	var previous *Seal
	for i := range batches {
		b := &batches[i]
		if err := c.checkBatch(b, previous); err != nil {
			return nil, err
		}
		previous = &b.Seal
		alreadyHeld := min(c.position+1-b.Seal.First, uint64(len(b.Records)))
		for _, r := range b.Records[alreadyHeld:] {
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
	return entries, c.checkSeal(previous, keyBefore)
}

// checkBatch holds a batch against its seal, and against the previous batch's if there is one.
func (c *feedChecker) checkBatch(b *Batch, previous *Seal) error {
	seal := &b.Seal
	followsPrevious := previous == nil || (seal.First == previous.Last+1 && bytes.Equal(seal.Before, previous.Digest))
	switch {
	case seal.Origin != c.origin || seal.First == 0 || seal.Last+1-seal.First != uint64(len(b.Records)):
		return errors.New("a batch is not the one that its seal describes")
	case seal.First > c.position+1 || !followsPrevious:
		return errors.New("a batch does not follow the one before")
	case !bytes.Equal(b.digest(), seal.Digest):
		return errors.New("a batch does not match its seal")
	}
	return nil
}

// addItem takes the next event of the chain, or an earlier one that is repeated after a change of sharing.
func (c *feedChecker) addItem(r schema.Record) (Entry, error) {
	e, err := r.Open()
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Event: e, Record: r}
	switch {
	case e.Origin != c.origin || (c.position == 0 && e.Seq != 1):
		return Entry{}, fmt.Errorf("event %s does not belong there", e.Ref())
	case e.Seq > c.chain.last.Seq:
		if err := c.chain.Link(entry); err != nil {
			return Entry{}, err
		}
		c.repeatFrom = 0
		if e.Kind == schema.SyncShared {
			c.repeatFrom = 1
		}
	case c.repeatFrom == 0 || e.Seq < c.repeatFrom || e.Seq == c.chain.last.Seq || store.IsControl(e):
		return Entry{}, fmt.Errorf("event %d is repeated out of turn", e.Seq)
	default:
		c.repeatFrom = e.Seq + 1
	}
	c.position++
	e.Position = c.position
	return entry, nil
}

// checkSeal verifies one seal, which covers the batches before it too. Its key
// must descend from the one known before them, whatever they say themselves.
func (c *feedChecker) checkSeal(seal *Seal, known []byte) error {
	for _, key := range [][]byte{known, c.chain.key} {
		if key != nil && !seal.Lineage.Leads(c.origin, key, seal.Key) {
			return errors.New("the seal is not made with the origin's key")
		}
	}
	if !keys.Verify(seal.Key, seal.message(), seal.Signature) {
		return errors.New("the seal's signature is not valid")
	}
	if seal.Tip != c.chain.last.Seq || !bytes.Equal(seal.TipHash, c.chain.last.Hash) {
		return errors.New("the seal is for another chain")
	}
	return nil
}
