package events

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/harness/harness/events/internal/files"
)

// KeyID names a text key. It is random, and stands in clear at the start of the text.
type KeyID [8]byte

// TextKey is the key of one scope's text on one origin.
type TextKey struct {
	ID KeyID
	// Scope is a digest of the scope.
	Scope [16]byte
	// Secret is all zeros once the key is destroyed.
	Secret [32]byte
}

// Destroyed reports whether the key's text is erased.
func (k TextKey) Destroyed() bool { return k.Secret == [32]byte{} }

func scopeDigest(scope string) [16]byte {
	sum := sha256.Sum256([]byte(scope))
	return [16]byte(sum[:16])
}

// slot is a key as the file holds it. A slot never spans two disk sectors, so overwriting one is atomic.
type slot struct {
	TextKey
	own bool
}

const (
	slotBytes     = 64
	cachedCiphers = 512
)

func (s slot) encode() []byte {
	data := slices.Concat(s.ID[:], s.Scope[:], s.Secret[:], make([]byte, 4))
	if s.own {
		data[56] = 1
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func encodeSlots(slots []slot) (data []byte) {
	for _, s := range slots {
		data = append(data, s.encode()...)
	}
	return data
}

func decodeSlot(data []byte) (s slot, intact bool) {
	s = slot{TextKey{KeyID(data), [16]byte(data[8:]), [32]byte(data[24:])}, data[56] == 1}
	return s, crc32.ChecksumIEEE(data[:60]) == binary.LittleEndian.Uint32(data[60:])
}

// textKeys is the file keys/text: slots that are appended, and overwritten to destroy them.
type textKeys struct {
	mu      sync.Mutex
	file    *os.File
	slots   []slot
	saved   int
	damaged []int
	byID    map[KeyID]int
	// current holds the key that each scope's new text is sealed with.
	current map[[16]byte]int
	ciphers map[KeyID]cipher.AEAD
}

func openTextKeys(path string) (*textKeys, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err == nil && len(data) == 0 {
		err = files.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	k := parseTextKeys(data)
	k.file = file
	return k, nil
}

func parseTextKeys(data []byte) *textKeys {
	k := &textKeys{byID: map[KeyID]int{}, current: map[[16]byte]int{}, ciphers: map[KeyID]cipher.AEAD{}}
	for ; len(data) >= slotBytes; data = data[slotBytes:] {
		s, intact := decodeSlot(data)
		if intact {
			k.add(s)
			continue
		}
		// A crash can leave zeros where slots were about to be written.
		if s != (slot{}) {
			k.damaged = append(k.damaged, len(k.slots))
		}
		k.slots = append(k.slots, slot{})
	}
	k.saved = len(k.slots)
	return k
}

func (k *textKeys) add(s slot) {
	k.byID[s.ID] = len(k.slots)
	if s.own && !s.Destroyed() {
		k.current[s.Scope] = len(k.slots)
	}
	k.slots = append(k.slots, s)
}

// forSealing returns the scope's key, making one if need be. A new key is on disk only after sync.
func (k *textKeys) forSealing(scope string) (KeyID, cipher.AEAD, error) {
	digest := scopeDigest(scope)
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, ok := k.current[digest]; !ok {
		k.add(slot{TextKey{KeyID(random(8)), digest, [32]byte(random(32))}, true})
	}
	key := &k.slots[k.current[digest]].TextKey
	aead, err := k.cipher(key)
	return key.ID, aead, err
}

// forOpening returns a nil cipher when the key is destroyed or was never here.
func (k *textKeys) forOpening(id KeyID) (aead cipher.AEAD, known bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i, known := k.byID[id]
	if known && !k.slots[i].Destroyed() {
		aead, err = k.cipher(&k.slots[i].TextKey)
	}
	return aead, known, err
}

func (k *textKeys) cipher(key *TextKey) (cipher.AEAD, error) {
	if aead, ok := k.ciphers[key.ID]; ok {
		return aead, nil
	}
	block, err := aes.NewCipher(key.Secret[:])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	if len(k.ciphers) >= cachedCiphers {
		clear(k.ciphers)
	}
	k.ciphers[key.ID] = aead
	return aead, nil
}

func (k *textKeys) sync() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.save()
}

func (k *textKeys) save() error {
	if k.saved == len(k.slots) {
		return nil
	}
	_, err := k.file.WriteAt(encodeSlots(k.slots[k.saved:]), int64(k.saved)*slotBytes)
	if err = errors.Join(err, k.file.Sync()); err != nil {
		return fmt.Errorf("save the text keys: %w", err)
	}
	k.saved = len(k.slots)
	return nil
}

func (k *textKeys) forget(scope string) error {
	digest := scopeDigest(scope)
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, s := range k.slots {
		if s.Scope == digest {
			if err := k.destroy(i); err != nil {
				return err
			}
		}
	}
	return k.file.Sync()
}

// destroy overwrites a key where it lies. The caller syncs the file.
func (k *textKeys) destroy(i int) error {
	s := k.slots[i]
	s.Secret = [32]byte{}
	if i < k.saved {
		if _, err := k.file.WriteAt(s.encode(), int64(i)*slotBytes); err != nil {
			return fmt.Errorf("destroy a text key: %w", err)
		}
	}
	k.slots[i] = s
	delete(k.ciphers, s.ID)
	if k.current[s.Scope] == i {
		delete(k.current, s.Scope)
	}
	return nil
}

func (k *textKeys) count() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.saved
}

// check says what is wrong with the file, which should hold at least the given number of keys.
func (k *textKeys) check(expected int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case len(k.damaged) > 0:
		return fmt.Errorf("%d of the keys in %s fail their checksum, the first at byte %d", len(k.damaged), k.file.Name(), k.damaged[0]*slotBytes)
	case k.saved < expected:
		return fmt.Errorf("%s holds %d of %d keys", k.file.Name(), k.saved, expected)
	}
	return nil
}

// clearDamaged blanks the slots that fail their checksum.
func (k *textKeys) clearDamaged() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, i := range k.damaged {
		if _, err := k.file.WriteAt(make([]byte, slotBytes), int64(i)*slotBytes); err != nil {
			return err
		}
	}
	k.damaged = nil
	return k.file.Sync()
}

func (k *textKeys) encode() []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	return encodeSlots(k.slots)
}

func (k *textKeys) close() error { return k.file.Close() }
