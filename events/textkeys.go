package events

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/harness/harness/events/atomicfile"
)

const (
	// slotBytes divides a disk sector, so overwriting a key is atomic.
	slotBytes     = 64
	cachedCiphers = 512
)

// textKeys is the file keys/text: slots that are appended, and overwritten to destroy them.
type textKeys struct {
	origin    [originBytes]byte
	mu        sync.Mutex
	file      *os.File
	slots     []TextKey
	saved     int
	damaged   []int
	destroyed int
	byID      map[keyName]int
	// current holds the key that each scope's new text is sealed with.
	current map[scopeID]int
	ciphers map[keyName]cipher.AEAD
	// missed holds the keys that a reader has asked for in vain.
	missed map[keyName]bool
}

func openTextKeys(path, origin string) (*textKeys, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err == nil && len(data) == 0 {
		err = atomicfile.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	k := parseTextKeys(data, origin)
	k.file = file
	return k, nil
}

func parseTextKeys(data []byte, origin string) *textKeys {
	k := &textKeys{origin: originID(origin), missed: map[keyName]bool{},
		byID: map[keyName]int{}, current: map[scopeID]int{}, ciphers: map[keyName]cipher.AEAD{}}
	for ; len(data) >= slotBytes; data = data[slotBytes:] {
		s, intact := decodeSlot(data)
		if intact {
			k.add(s)
			continue
		}
		// A crash can leave zeros where slots were about to be written.
		if s != (TextKey{}) {
			k.damaged = append(k.damaged, len(k.slots))
		}
		k.slots = append(k.slots, TextKey{})
	}
	k.saved = len(k.slots)
	return k
}

func (k *textKeys) add(s TextKey) {
	k.byID[s.name()] = len(k.slots)
	if s.Destroyed() {
		k.destroyed++
	} else if s.origin == k.origin {
		k.current[s.scope] = len(k.slots)
	}
	k.slots = append(k.slots, s)
}

// forSealing returns the scope's key, making one if need be. A new key is on disk only after sync.
func (k *textKeys) forSealing(scope string) (KeyID, cipher.AEAD, error) {
	digest := scopeDigest(scope)
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, ok := k.current[digest]; !ok {
		k.add(TextKey{ID: KeyID(random(8)), Secret: [32]byte(random(32)), origin: k.origin, scope: digest})
	}
	key := &k.slots[k.current[digest]]
	aead, err := k.cipher(key)
	return key.ID, aead, err
}

// forOpening returns a nil cipher when the key is destroyed or was never here.
func (k *textKeys) forOpening(name keyName) (aead cipher.AEAD, known bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i, known := k.byID[name]
	if !known {
		k.missed[name] = true
	} else if !k.slots[i].Destroyed() {
		aead, err = k.cipher(&k.slots[i])
	}
	return aead, known, err
}

func (k *textKeys) cipher(key *TextKey) (cipher.AEAD, error) {
	if aead, ok := k.ciphers[key.name()]; ok {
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
	k.ciphers[key.name()] = aead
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

func (k *textKeys) destroyAll(doomed func(TextKey) bool) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, s := range k.slots {
		if !s.Destroyed() && doomed(s) {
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
		if _, err := k.file.WriteAt(s.Bytes(), int64(i)*slotBytes); err != nil {
			return fmt.Errorf("destroy a text key: %w", err)
		}
	}
	k.slots[i] = s
	k.destroyed++
	delete(k.ciphers, s.name())
	if k.current[s.scope] == i {
		delete(k.current, s.scope)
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
