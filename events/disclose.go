package events

import "github.com/harness/harness/schema"

// KeyOf returns the key that opens the text of one of this origin's records, so that it can be shown to
// someone without this log. It is false if the record has no text, or its key is destroyed or was never here.
func (l *Log) KeyOf(r schema.Record) (TextKey, bool) {
	id, sealed := SealedWith(r)
	key, known := l.TextKey(id)
	return key, sealed && known && !key.Destroyed()
}

// Keyring opens text with keys that were handed over, where there is no log.
type Keyring struct {
	keys *textKeys
}

// NewKeyring returns a keyring with no keys.
func NewKeyring() *Keyring { return &Keyring{parseTextKeys(nil, "")} }

// Add takes in a key, which opens the text that names it whatever the origin.
func (k *Keyring) Add(key TextKey) { k.keys.add(TextKey{ID: key.ID, Secret: key.Secret}) }

// Open fills in the text of an event from its record, or says in e.Missing why it cannot.
func (k *Keyring) Open(e *schema.Event, r schema.Record) error {
	_, err := k.keys.openTextOf("", e, r.Text)
	return err
}
