package events

import (
	"crypto/ed25519"

	"github.com/harness/harness/schema"
)

// PublicKey is the key that the origin signs with now.
func (l *Log) PublicKey() ed25519.PublicKey { return l.store.Signer.Key().Public() }

// Sign signs a message with the origin's key. The message should begin with
// words that say what it is; those that begin "harness log " are the log's own.
func (l *Log) Sign(message []byte) []byte { return l.store.Signer.Key().Sign(message) }

// SignedHead signs the present head.
func (l *Log) SignedHead() (SignedHead, error) {
	if err := l.Damage(); err != nil {
		return SignedHead{}, err
	}
	head, key := l.store.HeadAndKey()
	return key.SignHead(head.Seq, head.Hash), nil
}

// RotateKey makes a new signing key and returns the event that names it.
// The key takes over when that event is appended.
func (l *Log) RotateKey() (*schema.Event, error) {
	identity, err := l.store.Signer.BeginChange()
	if err != nil {
		return nil, err
	}
	e := l.store.NewEvent(schema.OriginKeyChanged, l.options.Now())
	e.Facts.Identity = identity
	return e, nil
}

// Lineage lists this origin's changes of key.
func (l *Log) Lineage() Lineage { return l.store.Signer.Key().Lineage }
