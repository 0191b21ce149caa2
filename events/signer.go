package events

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/schema"
)

const originBytes = 8

// ValidOrigin reports whether text has the form of an origin's id.
func ValidOrigin(text string) bool {
	return len(text) == 2*originBytes && strings.Trim(text, "0123456789abcdef") == ""
}

// signerFile is what keys/signing holds.
type signerFile struct {
	Format int                `json:"format"`
	Origin string             `json:"origin"`
	Key    ed25519.PrivateKey `json:"key"`
	// Next takes over once the event at NextSeq, which names it, is stored.
	Next    ed25519.PrivateKey  `json:"next,omitempty"`
	NextSeq uint64              `json:"next_seq,omitempty"`
	Retired []ed25519.PublicKey `json:"retired,omitempty"`
	Lineage Lineage             `json:"lineage,omitempty"`
}

// signer holds the origin's id and private key.
type signer struct {
	path string
	mu   sync.Mutex
	file signerFile
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // never fails
	return data
}

func newKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(random(ed25519.SeedSize)) }

func public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

func createSigner(path string) (*signer, error) {
	file := signerFile{Format: schema.Format, Origin: hex.EncodeToString(random(originBytes)), Key: newKey()}
	return &signer{path: path, file: file}, atomicfile.SaveJSON(path, file)
}

func loadSigner(path string) (*signer, error) {
	file, err := atomicfile.LoadJSON[signerFile](path)
	switch {
	case file.Format > schema.Format:
		return nil, newerFormat(file.Format)
	case err != nil:
		return nil, err
	case !ValidOrigin(file.Origin) || len(file.Key) != ed25519.PrivateKeySize ||
		!file.Key.Equal(ed25519.NewKeyFromSeed(file.Key.Seed())):
		return nil, fmt.Errorf("%s is damaged: restore it from a backup", path)
	}
	return &signer{path: path, file: file}, nil
}

func newerFormat(format int) error {
	return fmt.Errorf("%w: the log has format %d and this one reads up to %d; upgrade harness",
		schema.ErrNewerFormat, format, schema.Format)
}

func (s *signer) state() signerFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file
}

func (s *signer) update(change func(*signerFile)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.file
	change(&file)
	if err := atomicfile.SaveJSON(s.path, file); err != nil {
		return err
	}
	s.file = file
	return nil
}

// owns reports whether key is, was or is about to be this origin's.
func (s *signer) owns(key ed25519.PublicKey) bool {
	file := s.state()
	keys := append([]ed25519.PublicKey{public(file.Key)}, file.Retired...)
	if file.Next != nil {
		keys = append(keys, public(file.Next))
	}
	return slices.ContainsFunc(keys, func(k ed25519.PublicKey) bool { return k.Equal(key) })
}

// names reports whether e is the key change that makes Next the origin's key.
func (f signerFile) names(e *schema.Event) bool {
	return f.Next != nil && e.Kind == schema.OriginKeyChanged && e.Facts.Identity != nil &&
		bytes.Equal(e.Facts.Identity.Key, public(f.Next))
}

// expect notes where a key change is about to be stored, so that a crash cannot part it from its key.
func (s *signer) expect(e *schema.Event) error {
	if !s.state().names(e) {
		return errors.New("a key change must be the one that RotateKey last returned")
	}
	return s.update(func(f *signerFile) { f.NextSeq = e.Seq })
}

// PublicKey is the key that the origin signs with now.
func (l *Log) PublicKey() ed25519.PublicKey { return public(l.signer.state().Key) }

// Sign signs a message with the origin's key. The message should begin with
// words that say what it is; those that begin "harness log " are the log's own.
func (l *Log) Sign(message []byte) []byte { return ed25519.Sign(l.signer.state().Key, message) }

// RotateKey makes a new signing key and returns the event that announces it.
// The key takes over when that event is appended.
func (l *Log) RotateKey() (*schema.Event, error) {
	next := newKey()
	if err := l.signer.update(func(f *signerFile) { f.Next, f.NextSeq = next, 0 }); err != nil {
		return nil, err
	}
	e := l.ownEvent(schema.OriginKeyChanged)
	e.Facts.Identity = &schema.Identity{Key: public(next), Vouch: l.Sign(vouchMessage(l.origin, public(next)))}
	return e, nil
}

func vouchMessage(origin string, key []byte) []byte {
	return fmt.Appendf(nil, "harness log key\n%s\n%x\n", origin, key)
}

// Lineage is an origin's changes of key, oldest first.
type Lineage []schema.Identity

// Lineage lists this origin's changes of key.
func (l *Log) Lineage() Lineage { return l.signer.state().Lineage }

// Leads reports whether one key is the other, or has vouched for it through these changes.
func (changes Lineage) Leads(origin string, from, to []byte) bool {
	for _, next := range changes {
		if !bytes.Equal(from, to) && Verify(from, vouchMessage(origin, next.Key), next.Vouch) {
			from = next.Key
		}
	}
	return bytes.Equal(from, to)
}

// Verify checks what Log.Sign signed. The key may have any length.
func Verify(key, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
}

// settle lets the next key take over if the event that names it is stored.
func (s *signer) settle(own *stream, head uint64) error {
	file := s.state()
	if file.NextSeq == 0 || file.NextSeq > head {
		return nil
	}
	entry, err := own.open(file.NextSeq)
	if err != nil {
		return err
	}
	return s.update(func(f *signerFile) {
		if f.NextSeq = 0; f.names(entry.Event) {
			f.Retired = append(slices.Clone(f.Retired), public(f.Key))
			f.Lineage = append(slices.Clone(f.Lineage), *entry.Event.Facts.Identity)
			f.Key, f.Next = f.Next, nil
		}
	})
}

func (l *Log) ownEvent(kind schema.Kind) *schema.Event {
	now := schema.At(l.options.Now())
	return &schema.Event{Header: schema.Header{Origin: l.origin, Kind: kind, Source: schema.SourceHarness, Time: now, Recorded: now}}
}
