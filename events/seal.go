package events

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/harness/harness/schema"
)

// Sealed text is a key id, then the AES-256-GCM nonce, ciphertext and tag of
// the text's msgpack followed by one byte that says how that was compressed.
const (
	plainText byte = iota
	s2Text

	compressFromBytes = 256
	maxTextBytes      = 4 * schema.MaxInputBytes
)

// SealedWith names the key of a record's text, if it has any.
func SealedWith(r schema.Record) (id KeyID, sealed bool) {
	if len(r.Text) < len(id) {
		return id, false
	}
	return KeyID(r.Text), true
}

// sealText encrypts an event's text. It returns nil when there is none.
func (k *textKeys) sealText(e *schema.Event) ([]byte, error) {
	if e.Text.IsZero() {
		return nil, nil
	}
	text, err := schema.Marshal(&e.Text)
	if err != nil {
		return nil, fmt.Errorf("encode the text of %s: %w", e.Kind, err)
	}
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("%w: its text has %d bytes", ErrTooLarge, len(text))
	}
	compression := plainText
	if len(text) >= compressFromBytes {
		if packed := s2.Encode(nil, text); len(packed) < len(text) {
			text, compression = packed, s2Text
		}
	}
	id, aead, err := k.forSealing(e.TextScope())
	if err != nil {
		return nil, err
	}
	sealed := append(make([]byte, 0, len(id)+len(text)+1+aead.Overhead()), id[:]...)
	return aead.Seal(sealed, nil, append(text, compression), nil), nil
}

// openText fills in an event's text, or says in Missing why it cannot. It returns the text's size.
func (k *textKeys) openText(e *schema.Event, sealed []byte) (int, error) {
	return k.openTextOf(e.Origin, e, sealed)
}

func (k *textKeys) openTextOf(origin string, e *schema.Event, sealed []byte) (int, error) {
	id, ok := SealedWith(schema.Record{Text: sealed})
	if !ok {
		return 0, nil
	}
	aead, known, err := k.forOpening(keyName{originID(origin), id})
	switch {
	case err != nil:
		return 0, err
	case !known:
		e.Missing |= schema.TextWithheld
		return 0, nil
	case aead == nil:
		e.Missing |= schema.TextErased
		return 0, nil
	}
	text, err := aead.Open(nil, nil, sealed[len(id):], nil)
	if err == nil {
		text, err = decompress(text)
	}
	if err == nil {
		err = schema.Unmarshal(text, &e.Text)
	}
	if err != nil {
		// The text matches its hash, so the fault is in the key or at the origin, and no repair here would mend it.
		e.Text, e.Missing = schema.Text{}, e.Missing|schema.TextWithheld
	}
	return len(text), nil
}

func decompress(text []byte) ([]byte, error) {
	if len(text) == 0 {
		return nil, errors.New("empty text")
	}
	text, compression := text[:len(text)-1], text[len(text)-1]
	if compression == plainText {
		return text, nil
	}
	if size, err := s2.DecodedLen(text); compression != s2Text || err != nil || size > maxTextBytes {
		return nil, errors.New("unknown compression")
	}
	return s2.Decode(nil, text)
}
