package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/harness/harness/events"
	"github.com/harness/harness/schema"
)

// A bundle is JSON Lines: a Manifest, a bundleLine for each event of one origin from its first to
// the signed head, and a signature over the lines before.
const (
	bundleType   = "harness-audit-bundle"
	bundleFormat = 1
)

// Selection says which events a bundle discloses. The zero Selection is every session's.
type Selection struct {
	// Session is the opaque id, and SessionName the provider's.
	Session     string `json:"session_id,omitempty"`
	SessionName string `json:"session,omitempty"`
	// Since and Until bound when the events happened, both included.
	Since schema.Time `json:"since,omitempty"`
	Until schema.Time `json:"until,omitempty"`
	// FactsOnly keeps prompts, commands and answers back.
	FactsOnly bool `json:"facts_only,omitempty"`
}

// selects reads only the header, so a reader can tell that nothing selected was left out.
func (s Selection) selects(h *schema.Header) bool {
	return h.Session != "" && (s.Session == "" || h.Session == s.Session) && h.Time >= s.Since && (s.Until == 0 || h.Time <= s.Until)
}

// Manifest is a bundle's first line.
type Manifest struct {
	Type      string            `json:"type"`
	Format    int               `json:"format"`
	Created   schema.Time       `json:"created"`
	Selection Selection         `json:"selection"`
	Head      events.SignedHead `json:"head"`
}

// bundleLine is a schema.Record, with the key of its text where that key is first needed.
type bundleLine struct {
	Header []byte `json:"header,omitempty"`
	Facts  []byte `json:"facts,omitempty"`
	Salt   []byte `json:"salt,omitempty"`
	Text   []byte `json:"text,omitempty"`
	Key    []byte `json:"key,omitempty"`
	// Signature is set, alone, on the last line.
	Signature string `json:"signature,omitempty"`
}

func signatureLine(signature []byte) []byte {
	return fmt.Appendf(nil, `{"signature":%q}`, hex.EncodeToString(signature))
}

// lineDigest hashes lines without their endings, so that a bundle survives being saved with others.
type lineDigest struct {
	hash hash.Hash
}

func newLineDigest() lineDigest { return lineDigest{sha256.New()} }

func (d lineDigest) add(line []byte) {
	d.hash.Write(line)
	d.hash.Write([]byte{'\n'})
}

func (d lineDigest) message() []byte {
	return fmt.Appendf(nil, "harness audit bundle\n%x\n", d.hash.Sum(nil))
}
