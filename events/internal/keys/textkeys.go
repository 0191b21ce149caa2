package keys

import (
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/harness/harness/events/atomicfile"
)

// TextKeys is the file keys/text: a row of slots, which are appended, and overwritten to destroy their keys.
type TextKeys struct {
	origin [originBytes]byte
	// file is nil when the keys are only in memory.
	file *os.File

	mu    sync.Mutex
	slots []TextKey
	// saved counts the slots that are on disk, and destroyed the keys whose secret is gone.
	saved, destroyed int
	// damaged lists the slots that fail their checksum.
	damaged []int
	byName  map[Name]int
	// current holds the slot of the key that each scope's new text is encrypted with.
	current map[Scope]int
	ciphers map[Name]cipher.AEAD
	// missed holds the keys that a reader needed and did not find.
	missed map[Name]bool
}

// OpenTextKeys opens or creates the file. New keys are made for the given origin.
func OpenTextKeys(path, origin string) (*TextKeys, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, atomicfile.Private)
	if err != nil {
		return nil, fmt.Errorf("open the text keys: %w", err)
	}
	data, err := io.ReadAll(file)
	if err == nil && len(data) == 0 {
		err = atomicfile.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the text keys: %w", err), file.Close())
	}
	k := parseTextKeys(data, origin)
	k.file = file
	return k, nil
}

// ReadTextKeys reads the file as it is now. The keys that it returns are for reading only.
func ReadTextKeys(path, origin string) (*TextKeys, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the text keys: %w", err)
	}
	return parseTextKeys(data, origin), nil
}

// InMemory returns an empty set of keys that has no file.
func InMemory() *TextKeys { return parseTextKeys(nil, "") }

func parseTextKeys(data []byte, origin string) *TextKeys {
	k := &TextKeys{
		origin:  originID(origin),
		byName:  map[Name]int{},
		current: map[Scope]int{},
		ciphers: map[Name]cipher.AEAD{},
		missed:  map[Name]bool{},
	}
	for ; len(data) >= slotBytes; data = data[slotBytes:] {
		key, intact := decodeSlot(data)
		if intact {
			k.add(key)
			continue
		}
		// A crash can leave zeros where slots were about to be written. That is not damage.
		if key != (TextKey{}) {
			k.damaged = append(k.damaged, len(k.slots))
		}
		k.slots = append(k.slots, TextKey{})
	}
	k.saved = len(k.slots)
	return k
}

// Add takes in a key. It is on disk only after Sync.
func (k *TextKeys) Add(key TextKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.add(key)
}

func (k *TextKeys) add(key TextKey) {
	k.byName[key.Name()] = len(k.slots)
	if key.Destroyed() {
		k.destroyed++
	} else if key.origin == k.origin {
		k.current[key.scope] = len(k.slots)
	}
	k.slots = append(k.slots, key)
}

// Has reports whether a key is here, destroyed or not.
func (k *TextKeys) Has(name Name) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, known := k.byName[name]
	return known
}

// Own returns one of this origin's keys, destroyed or not.
func (k *TextKeys) Own(id ID) (TextKey, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i, known := k.byName[Name{k.origin, id}]; known {
		return k.slots[i], true
	}
	return TextKey{}, false
}

// All lists the keys, destroyed or not, without the slots that are blank or damaged.
func (k *TextKeys) All() []TextKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(k.slots), func(key TextKey) bool { return key == TextKey{} })
}

// Saved counts the slots that are on disk.
func (k *TextKeys) Saved() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.saved
}

// Destroyed counts the keys that are destroyed.
func (k *TextKeys) Destroyed() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.destroyed
}

// Bytes is what the file holds after a Sync.
func (k *TextKeys) Bytes() []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	return encodeSlots(k.slots)
}

// Sync writes the new keys to disk.
func (k *TextKeys) Sync() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.save()
}

func (k *TextKeys) save() error {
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

// MergeChangesText reports whether Merge would change how an event reads that may have been read already:
// by destroying its key, or by supplying a key that a reader has missed.
func (k *TextKeys) MergeChangesText(keys []TextKey) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.ContainsFunc(keys, func(key TextKey) bool {
		i, known := k.byName[key.Name()]
		if !known {
			return k.missed[key.Name()]
		}
		return key.Destroyed() && !k.slots[i].Destroyed()
	})
}

// Merge stores the keys that are new, and destroys those that are given as destroyed.
func (k *TextKeys) Merge(keys []TextKey) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	overwritten := false
	for _, key := range keys {
		i, known := k.byName[key.Name()]
		if !known {
			k.add(key)
		} else if key.Destroyed() && !k.slots[i].Destroyed() {
			if err := k.destroy(i); err != nil {
				return err
			}
			overwritten = true
		}
	}
	if err := k.save(); err != nil || !overwritten {
		return err
	}
	return k.file.Sync()
}

// Destroy overwrites on disk every key that matches.
func (k *TextKeys) Destroy(matches func(TextKey) bool) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, key := range k.slots {
		if key.Destroyed() || !matches(key) {
			continue
		}
		if err := k.destroy(i); err != nil {
			return err
		}
	}
	return k.file.Sync()
}

// destroy overwrites the key in slot i. The caller syncs the file.
func (k *TextKeys) destroy(i int) error {
	key := k.slots[i]
	key.Secret = [32]byte{}
	if i < k.saved {
		if _, err := k.file.WriteAt(key.Bytes(), int64(i)*slotBytes); err != nil {
			return fmt.Errorf("destroy a text key: %w", err)
		}
	}
	k.slots[i] = key
	k.destroyed++
	delete(k.ciphers, key.Name())
	if k.current[key.scope] == i {
		delete(k.current, key.scope)
	}
	return nil
}

// Check says what is wrong with the file, which should have at least the expected number of slots.
func (k *TextKeys) Check(expected int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case len(k.damaged) > 0:
		return fmt.Errorf("%d of the keys in %s fail their checksum, the first at byte %d",
			len(k.damaged), k.file.Name(), k.damaged[0]*slotBytes)
	case k.saved < expected:
		return fmt.Errorf("%s holds %d of %d keys", k.file.Name(), k.saved, expected)
	}
	return nil
}

// BlankDamaged overwrites with zeros the slots that fail their checksum, and counts them.
func (k *TextKeys) BlankDamaged() (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, i := range k.damaged {
		if _, err := k.file.WriteAt(make([]byte, slotBytes), int64(i)*slotBytes); err != nil {
			return 0, fmt.Errorf("blank a damaged text key: %w", err)
		}
	}
	blanked := len(k.damaged)
	k.damaged = nil
	return blanked, k.file.Sync()
}

// Close closes the file.
func (k *TextKeys) Close() error { return k.file.Close() }
