package events

import (
	"errors"
	"fmt"
	"os"

	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/schema"
)

// Forget destroys the keys of a scope's text, overwriting them on disk. That
// text then reads as schema.TextErased, and later text gets a new key.
func (l *Log) Forget(scope string) error {
	defer l.store.NotifyChanged()
	digest := keys.ScopeOf(scope)
	inScope := func(key TextKey) bool { return key.Scope() == digest }
	return errors.Join(l.store.TextKeys.Destroy(inScope), l.destroyKeysSetAside(inScope))
}

// Erasures counts the text keys that are destroyed. A view that keeps text must be rebuilt when it grows.
func (l *Log) Erasures() int { return l.store.TextKeys.Destroyed() }

// TextKey returns one of this origin's keys, destroyed or not.
func (l *Log) TextKey(id KeyID) (TextKey, bool) { return l.store.TextKeys.Own(id) }

// AddTextKeys stores the keys that are new, and destroys those that are given
// as destroyed. If that changes how events have read so far, it is done within
// invalidate, which should rebuild the views.
func (l *Log) AddTextKeys(given []TextKey, invalidate func(change func() error) error) error {
	if !l.store.TextKeys.MergeChangesText(given) {
		return l.store.TextKeys.Merge(given)
	}
	destroyed := map[keys.Name]bool{}
	for _, key := range given {
		if key.Destroyed() {
			destroyed[key.Name()] = true
		}
	}
	isDestroyed := func(key TextKey) bool { return destroyed[key.Name()] }
	return invalidate(func() error {
		return errors.Join(l.store.TextKeys.Merge(given), l.destroyKeysSetAside(isDestroyed))
	})
}

// destroyKeysSetAside destroys keys in the logs that a restore has set aside within this home. A failure in one spares no other.
func (l *Log) destroyKeysSetAside(matches func(TextKey) bool) error {
	asides, err := l.store.Home.Asides()
	for _, aside := range asides {
		err = errors.Join(err, destroyKeysIn(aside.TextKeys(), matches))
	}
	return err
}

func destroyKeysIn(path string, matches func(TextKey) bool) error {
	if _, err := os.Stat(path); err != nil {
		return nil // a repair sets aside streams, but no keys
	}
	file, err := keys.OpenTextKeys(path, "")
	if err != nil {
		return fmt.Errorf("erase from a log that was set aside: %w", err)
	}
	return errors.Join(file.Destroy(matches), file.Close())
}

// KeyIDOf names the key of a record's text. It is false if the record has no text.
func KeyIDOf(r schema.Record) (KeyID, bool) { return keys.IDOf(r.Text) }

// KeyOf returns the key that decrypts the text of one of this origin's records, so that it can be shown to
// someone without this log. It is false if the record has no text, or its key is destroyed or was never here.
func (l *Log) KeyOf(r schema.Record) (TextKey, bool) {
	id, hasText := KeyIDOf(r)
	key, known := l.TextKey(id)
	return key, hasText && known && !key.Destroyed()
}

// Keyring decrypts text with keys that were handed over, where there is no log.
type Keyring struct {
	keys *keys.TextKeys
}

// NewKeyring returns a keyring with no keys.
func NewKeyring() *Keyring { return &Keyring{keys.InMemory()} }

// Add takes in a key, which decrypts the text that names it whatever the origin.
func (k *Keyring) Add(key TextKey) { k.keys.Add(TextKey{ID: key.ID, Secret: key.Secret}) }

// Open fills in the text of an event from its record, or says in e.Missing why it cannot.
func (k *Keyring) Open(e *schema.Event, r schema.Record) error {
	_, err := k.keys.Decrypt("", e, r.Text)
	return err
}
