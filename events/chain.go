package events

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/harness/harness/schema"
)

// SignedHead is an origin's word that its event number Seq has the given hash,
// and so for everything before it.
type SignedHead struct {
	Origin    string `msgpack:"origin" json:"origin"`
	Seq       uint64 `msgpack:"seq" json:"seq"`
	Hash      []byte `msgpack:"hash" json:"hash"`
	Key       []byte `msgpack:"key" json:"key"`
	Signature []byte `msgpack:"signature" json:"signature"`
}

func (h SignedHead) message() []byte {
	return fmt.Appendf(nil, "harness log head\n%s\n%d\n%x\n", h.Origin, h.Seq, h.Hash)
}

// Verify checks the signature against h.Key. Whether that is the origin's key is for Chain.Check to say.
func (h SignedHead) Verify() error {
	if !Verify(h.Key, h.message(), h.Signature) {
		return fmt.Errorf("the signature of head %s:%d is not valid", h.Origin, h.Seq)
	}
	return nil
}

// SignedHead signs the present head.
func (l *Log) SignedHead() (SignedHead, error) {
	if err := l.Damage(); err != nil {
		return SignedHead{}, err
	}
	head, identity := l.headAndKey()
	return identity.signHead(head), nil
}

// headAndKey gives the head together with the key that is in force at it.
func (l *Log) headAndKey() (Head, signerFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head, l.signer.state()
}

func (f signerFile) signHead(head Head) SignedHead {
	signed := SignedHead{Origin: f.Origin, Seq: head.Seq, Hash: head.Hash, Key: public(f.Key)}
	signed.Signature = ed25519.Sign(f.Key, signed.message())
	return signed
}

// Chain verifies consecutive records of one origin. The zero value starts at
// the first record it is given; it learns the origin's key only from seq 1 or
// a change of key, whose facts must therefore be present.
type Chain struct {
	origin   string
	last     Head
	lastLost bool
	key      ed25519.PublicKey
	// whole says that the records are the origin's own, of which nothing may be withheld.
	whole bool
	// unexplained are the runs of lost events that no gap event has owned up to yet.
	unexplained []schema.Gap
}

// Head is the last event added.
func (c *Chain) Head() Head { return c.last }

// Key is the origin's key as of the last event added, or nil if no event has named it.
func (c *Chain) Key() ed25519.PublicKey { return c.key }

// Add checks that a record is intact and follows the last, and decodes its
// header and facts. A failure is a *DamageError, or schema.ErrNewerFormat.
func (c *Chain) Add(r schema.Record) (*schema.Event, error) {
	e, err := r.Open()
	if err != nil {
		return nil, damageAt(c.origin, c.last.Seq+1, err)
	}
	if err := c.link(e, r.Hash()); err != nil {
		return nil, err
	}
	return e, nil
}

func (c *Chain) link(e *schema.Event, hash []byte) error {
	if err := c.checkFollows(e); err != nil {
		return err
	}
	if err := c.learn(e); err != nil {
		return damageAt(e.Origin, e.Seq, err)
	}
	c.origin, c.lastLost = e.Origin, e.Kind == schema.LogLost
	c.last = Head{Seq: e.Seq, Hash: hash, Recorded: e.Recorded}
	return nil
}

func (c *Chain) checkFollows(e *schema.Event) error {
	next := c.last.Seq + 1
	switch {
	case c.last.Seq == 0:
		if e.Seq == 0 || e.Seq == 1 && e.Kind != schema.OriginCreated && e.Kind != schema.LogLost {
			return damageAt(e.Origin, 1, errors.New("the first event does not create the origin"))
		}
	case e.Origin != c.origin:
		return damageAt(c.origin, next, fmt.Errorf("an event of origin %s stands in its place", e.Origin))
	case e.Seq > next:
		return &DamageError{Origin: c.origin, From: next, To: e.Seq - 1, Cause: errMissing}
	case e.Seq < next:
		return damageAt(c.origin, next, fmt.Errorf("event %d stands in its place", e.Seq))
	case !c.lastLost && !bytes.Equal(e.Prev, c.last.Hash):
		return &DamageError{Origin: c.origin, From: c.last.Seq, To: next, Cause: errBrokenLink}
	case !c.lastLost && e.Recorded < c.last.Recorded:
		return damageAt(c.origin, next, errors.New("it was recorded before the event that it follows"))
	}
	return nil
}

func (c *Chain) learn(e *schema.Event) error {
	if e.Kind == schema.LogLost || c.whole && e.Missing != 0 {
		if n := len(c.unexplained); n == 0 || c.unexplained[n-1].To != c.last.Seq {
			c.unexplained = append(c.unexplained, schema.Gap{From: e.Seq, Before: c.last.Hash})
		}
		lost := &c.unexplained[len(c.unexplained)-1]
		lost.To, lost.Events = e.Seq, lost.Events+1
	}
	switch e.Kind {
	case schema.LogLost:
		if e.Missing&schema.FactsWithheld == 0 {
			return errors.New("the entry for a lost event has facts")
		}
	case schema.LogGap:
		return c.explain(e)
	case schema.OriginCreated, schema.OriginKeyChanged:
		return c.learnKey(e)
	}
	return nil
}

func (c *Chain) learnKey(e *schema.Event) error {
	switch identity := e.Facts.Identity; {
	case identity == nil || len(identity.Key) != ed25519.PublicKeySize:
		return errors.New("it should name the origin's key and does not")
	case e.Kind == schema.OriginCreated && e.Seq != 1:
		return errors.New("it creates the origin again")
	case e.Kind == schema.OriginKeyChanged && c.key != nil && len(c.unexplained) == 0 && !(Lineage{*identity}).Leads(e.Origin, c.key, identity.Key):
		return errors.New("the previous key does not vouch for the new one")
	}
	c.key = e.Facts.Identity.Key
	return nil
}

// explain strikes off the lost events that a gap event names. As a change of
// key may be among them, the event states the key again.
func (c *Chain) explain(e *schema.Event) error {
	gap := e.Facts.Gap
	if gap == nil {
		return errors.New("it should name a gap and does not")
	}
	var left []schema.Gap
	explained := false
	for _, lost := range c.unexplained {
		from, to := max(lost.From, gap.From), min(lost.To, gap.To)
		if from > to || lost.From == gap.From && lost.Before != nil && gap.Before != nil && !bytes.Equal(gap.Before, lost.Before) {
			left = append(left, lost)
			continue
		}
		explained = true
		if lost.From < from {
			left = append(left, schema.Gap{From: lost.From, To: from - 1, Events: from - lost.From, Before: lost.Before})
		}
		if to < lost.To {
			left = append(left, schema.Gap{From: to + 1, To: lost.To, Events: lost.To - to})
		}
	}
	c.unexplained = left
	if e.Facts.Identity != nil && (c.key == nil || explained) {
		c.key = e.Facts.Identity.Key
	}
	return nil
}

// Check verifies that the records added end at a head that their origin signed.
func (c *Chain) Check(head SignedHead) error {
	switch err := head.Verify(); {
	case err != nil:
		return err
	case head.Origin != c.origin:
		return fmt.Errorf("the head is that of origin %s, and the events are of %s", head.Origin, c.origin)
	case c.key != nil && !c.key.Equal(ed25519.PublicKey(head.Key)):
		return fmt.Errorf("the head is not signed with the key of origin %s", c.origin)
	}
	return c.endsAt(head.Seq, head.Hash)
}

func (c *Chain) endsAt(seq uint64, hash []byte) error {
	switch {
	case c.last.Seq < seq:
		return &DamageError{Origin: c.origin, From: c.last.Seq + 1, To: seq, Cause: errMissing}
	case c.last.Seq > seq:
		return &DamageError{Origin: c.origin, From: seq + 1, To: c.last.Seq, Cause: errors.New("the head does not cover them")}
	case !bytes.Equal(c.last.Hash, hash):
		return damageAt(c.origin, seq, errNotHead)
	case len(c.unexplained) > 0:
		lost := c.unexplained[0]
		return &DamageError{Origin: c.origin, From: lost.From, To: lost.To, Cause: errors.New("lost in whole or in part, and no gap is on record")}
	}
	return nil
}
