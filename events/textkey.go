package events

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"slices"
)

// KeyID names one of an origin's text keys. It is random, and stands in clear at the start of the text.
type KeyID [8]byte

// keyName includes the origin, so that no origin can supply or destroy another's key.
type keyName struct {
	origin [originBytes]byte
	id     KeyID
}

type scopeID [12]byte

// TextKey is the key of one scope's text on one origin.
type TextKey struct {
	ID KeyID
	// Secret is all zeros once the key is destroyed.
	Secret [32]byte

	origin [originBytes]byte
	scope  scopeID
}

func (k TextKey) name() keyName { return keyName{k.origin, k.ID} }

func originID(origin string) (id [originBytes]byte) {
	if len(origin) == 2*originBytes {
		_, _ = hex.Decode(id[:], []byte(origin)) // an id that is not hex matches no key
	}
	return id
}

func scopeDigest(scope string) scopeID {
	sum := sha256.Sum256([]byte(scope))
	return scopeID(sum[:])
}

// Destroyed reports whether the key's text is erased.
func (k TextKey) Destroyed() bool { return k.Secret == [32]byte{} }

// Bytes is the key as it is stored and sent.
func (k TextKey) Bytes() []byte {
	data := slices.Concat(k.origin[:], k.ID[:], k.scope[:], k.Secret[:])
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// ParseTextKey reads what Bytes wrote, and requires it to be a key of the given origin.
func ParseTextKey(origin string, data []byte) (TextKey, error) {
	if len(data) == slotBytes {
		if k, intact := decodeSlot(data); intact && k.origin == originID(origin) {
			return k, nil
		}
	}
	return TextKey{}, errors.New("not a text key of origin " + origin)
}

func decodeSlot(data []byte) (k TextKey, intact bool) {
	k = TextKey{origin: [originBytes]byte(data), ID: KeyID(data[8:]), scope: scopeID(data[16:]), Secret: [32]byte(data[28:])}
	return k, crc32.ChecksumIEEE(data[:60]) == binary.LittleEndian.Uint32(data[60:])
}

func encodeSlots(keys []TextKey) (data []byte) {
	for _, k := range keys {
		data = append(data, k.Bytes()...)
	}
	return data
}

// TextKey returns one of this origin's keys, destroyed or not.
func (l *Log) TextKey(id KeyID) (TextKey, bool) {
	k := l.keys
	k.mu.Lock()
	defer k.mu.Unlock()
	if i, known := k.byID[keyName{k.origin, id}]; known {
		return k.slots[i], true
	}
	return TextKey{}, false
}

// Erasures counts the text keys that are destroyed. A view that keeps text must be rebuilt when it grows.
func (l *Log) Erasures() int {
	l.keys.mu.Lock()
	defer l.keys.mu.Unlock()
	return l.keys.destroyed
}

// AddTextKeys stores the keys that are new, and destroys those that are given
// as destroyed. If that changes how events have read so far, it is done within
// invalidate, which should rebuild the views.
func (l *Log) AddTextKeys(keys []TextKey, invalidate func(change func() error) error) error {
	if !l.keys.changesReading(keys) {
		return l.keys.merge(keys)
	}
	return invalidate(func() error {
		destroyed := map[keyName]bool{}
		for _, key := range keys {
			destroyed[key.name()] = destroyed[key.name()] || key.Destroyed()
		}
		return errors.Join(l.keys.merge(keys), l.scrubAside(func(key TextKey) bool { return destroyed[key.name()] }))
	})
}

// scrubAside destroys keys in the logs that have been set aside within this home, too.
func (l *Log) scrubAside(doomed func(TextKey) bool) error {
	all, err := l.home.setAside()
	for _, aside := range all {
		if _, statErr := os.Stat(aside.textKeys()); statErr != nil {
			continue
		}
		keys, openErr := openTextKeys(aside.textKeys(), "")
		if err = errors.Join(err, openErr); openErr == nil {
			err = errors.Join(err, keys.destroyAll(doomed), keys.close())
		}
	}
	return err
}

func (k *textKeys) changesReading(keys []TextKey) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.ContainsFunc(keys, func(key TextKey) bool {
		i, known := k.byID[key.name()]
		return known && key.Destroyed() && !k.slots[i].Destroyed() || !known && k.missed[key.name()]
	})
}

func (k *textKeys) merge(keys []TextKey) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	overwritten := false
	for _, key := range keys {
		if i, known := k.byID[key.name()]; !known {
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
