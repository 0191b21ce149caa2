package keys

import (
	"bytes"
	"crypto/ed25519"
	"fmt"

	"github.com/harness/harness/schema"
)

// Verify checks a signature. Unlike ed25519.Verify, it does not panic on a key of the wrong length.
func Verify(key, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
}

// SignedHead is an origin's statement that its event number Seq has the given hash.
// Through the chain of hashes, it covers every earlier event too.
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

// Verify checks the signature against h.Key. It does not check that h.Key is the origin's: events.Chain.Check does.
func (h SignedHead) Verify() error {
	if !Verify(h.Key, h.message(), h.Signature) {
		return fmt.Errorf("the signature of head %s:%d is not valid", h.Origin, h.Seq)
	}
	return nil
}

// Lineage is an origin's changes of key, oldest first.
type Lineage []schema.Identity

// Leads reports whether one key is the other, or has vouched for it through these changes.
func (changes Lineage) Leads(origin string, from, to []byte) bool {
	for _, next := range changes {
		if !bytes.Equal(from, to) && Verify(from, vouchMessage(origin, next.Key), next.Vouch) {
			from = next.Key
		}
	}
	return bytes.Equal(from, to)
}

// vouchMessage is what an origin's key signs to name its successor.
func vouchMessage(origin string, key []byte) []byte {
	return fmt.Appendf(nil, "harness log key\n%s\n%x\n", origin, key)
}
