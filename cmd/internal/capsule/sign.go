package capsule

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/events"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
)

const keyPrefix = "ed25519:"

// Signature is by the origin that made the capsule.
type Signature struct {
	Key string `json:"key"`
	// Earlier are the origin's former keys, oldest first, so that whoever trusts one of them trusts this.
	Earlier []FormerKey `json:"earlier_keys,omitempty"`
	Value   string      `json:"value,omitempty"`
}

// FormerKey is a key and its signature of the next one.
type FormerKey struct {
	Key   string `json:"key"`
	Vouch string `json:"vouch"`
}

// FormatKey writes a public key as people exchange it.
func FormatKey(key []byte) string { return keyPrefix + hex.EncodeToString(key) }

// ParseKey reads what FormatKey writes, with or without its prefix.
func ParseKey(text string) (ed25519.PublicKey, error) {
	key, err := hex.DecodeString(strings.TrimPrefix(strings.TrimSpace(text), keyPrefix))
	if err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("that is not a public key: `harness trust list` prints one, as ed25519: and 64 hex digits, on the machine that signs")
	}
	return key, nil
}

// Sign signs the capsule with a log's present key, and returns its file's bytes.
func (c *Capsule) Sign(log *events.Log, views projections.Reader) ([]byte, error) {
	key := log.PublicKey()
	c.Signature = &Signature{Key: FormatKey(key)}
	origin, _ := projects.GetOrigin(views, log.Origin())
	for i, change := range log.Lineage() {
		if i < len(origin.Keys) {
			c.Signature.Earlier = append(c.Signature.Earlier, FormerKey{FormatKey(origin.Keys[i]), hex.EncodeToString(change.Vouch)})
		}
	}
	unsigned, err := c.Encode()
	if err != nil {
		return nil, err
	}
	doc, fault := parse(unsigned)
	if fault != nil {
		return nil, fault
	}
	message, err := doc.signed()
	if err != nil {
		return nil, err
	}
	value := log.Sign(message)
	if !ed25519.Verify(key, message, value) {
		return nil, errors.New("the signing key changed meanwhile: run the command again")
	}
	c.Signature.Value = hex.EncodeToString(value)
	return c.Encode()
}

// Encode gives the bytes of the capsule's file.
func (c *Capsule) Encode() ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(c); err != nil {
		return nil, fmt.Errorf("encode the capsule: %w", err)
	}
	return data.Bytes(), nil
}

// Open reads a capsule and checks its signature, for which it needs nothing
// but the bytes. With Unsigned and Tampered, it may return the capsule too.
func Open(data []byte) (*Capsule, *Fault) {
	doc, fault := parse(data)
	if fault != nil {
		return nil, fault
	}
	number, _ := doc["harness_capsule"].(json.Number)
	switch format, _ := number.Int64(); {
	case format < 1:
		return nil, &Fault{Malformed, "the file is not a capsule: it names no format", copyAgain}
	case format > Format:
		return nil, &Fault{NewerFormat, fmt.Sprintf("the capsule has format %d, and this harness reads up to %d", format, Format), "upgrade harness"}
	}
	tampered := &Fault{Tampered, "the capsule was changed after it was signed", copyAgain}
	c := new(Capsule)
	whole, err := json.Marshal(doc)
	if err != nil || json.Unmarshal(whole, c) != nil {
		return nil, tampered
	}
	if c.Signature == nil || c.Signature.Value == "" {
		return c, &Fault{Unsigned, "the capsule has no signature", copyAgain}
	}
	key, keyErr := ParseKey(c.Signature.Key)
	value, valueErr := hex.DecodeString(c.Signature.Value)
	message, err := doc.signed()
	// The value is the one part that it cannot cover itself, so it has one spelling only.
	if errors.Join(err, keyErr, valueErr) != nil || hex.EncodeToString(value) != c.Signature.Value || !ed25519.Verify(key, message, value) {
		return c, tampered
	}
	return c, nil
}

// Keys lists the signing key, and then each former key that has vouched its way to it.
func (c *Capsule) Keys() [][]byte {
	if c.Signature == nil {
		return nil
	}
	key, err := ParseKey(c.Signature.Key)
	if err != nil {
		return nil
	}
	keys := [][]byte{key}
	for _, former := range slices.Backward(c.Signature.Earlier) {
		previous, keyErr := ParseKey(former.Key)
		vouch, vouchErr := hex.DecodeString(former.Vouch)
		next := keys[len(keys)-1]
		if keyErr != nil || vouchErr != nil || !(events.Lineage{{Key: next, Vouch: vouch}}).Leads(c.Made.Origin, previous, next) {
			break
		}
		keys = append(keys, previous)
	}
	return keys
}

// Admit checks that an origin trusts the signer of a capsule that Open has passed, and may resume it.
func (c *Capsule) Admit(views projections.Reader, origin string) *Fault {
	keys := c.Keys()
	if !slices.ContainsFunc(keys, func(key []byte) bool { return trust.Signer(views, origin, key) }) {
		return &Fault{
			UnknownSigner, "the capsule is signed by a key that this machine does not trust",
			"if `harness trust list` shows this key on the machine that made it, run `harness trust add " + FormatKey(keys[0]) + "`",
		}
	}
	if c.Made.Bound && c.Made.Origin != origin {
		return &Fault{WrongMachine, "the capsule is bound to the machine that made it", "resume it there, or make one without --bind-machine"}
	}
	return nil
}

// SignedBy reports whether the capsule's key is, or was, an origin's own.
func (c *Capsule) SignedBy(views projections.Reader, origin string) bool {
	own, _ := projects.GetOrigin(views, origin)
	keys := c.Keys()
	return len(keys) > 0 && slices.ContainsFunc(own.Keys, func(key []byte) bool { return bytes.Equal(key, keys[0]) })
}

// Use describes the capsule, which may be nil or unverified, for an event.
func (c *Capsule) Use(fault *Fault) *schema.CapsuleUse {
	use := new(schema.CapsuleUse)
	if fault != nil {
		use.Code = string(fault.Code)
	}
	if c == nil {
		return use
	}
	if keys := c.Keys(); len(keys) > 0 {
		use.Signer = trust.Fingerprint(keys[0])
	}
	if isHex(c.ID) && isHex(strings.TrimPrefix(c.Hash, "sha256:")) {
		use.ID, use.Hash = c.ID, c.Hash
	}
	return use
}

// isHex accepts an id or a hash, and nothing that could be taken for an option or a sentence.
func isHex(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}
