package blocks

import (
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"os"
	"slices"
)

const (
	firstChunkBytes = 64 << 10
	maxChunkBytes   = 512 << 10
)

// Found is a message and where it is.
type Found struct {
	Message
	Place Place
}

// Fault is a run of bytes that is no message.
type Fault struct {
	Path   string
	Offset int64
	// Torn says that the file ends in the middle of a message, as it may after a crash.
	Torn bool
}

func (f *Fault) Error() string {
	if f.Torn {
		return fmt.Sprintf("%s is cut short in the message at byte %d", f.Path, f.Offset)
	}
	return fmt.Sprintf("the message at byte %d of %s fails its checksum", f.Offset, f.Path)
}

// Scan yields the messages from a place on. It yields a *Fault for each run of
// bad bytes and goes on after it; any other error is the last. The messages'
// bytes are the caller's to keep.
func (d Dir) Scan(from Place) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		if from.Block > 0 && !d.scanBlock(from, yield) {
			return
		}
		blocks, err := d.List()
		if err != nil {
			yield(Found{}, err)
			return
		}
		for _, block := range blocks {
			if block > from.Block && !d.scanBlock(Place{Block: block}, yield) {
				return
			}
		}
	}
}

// Locate finds the start of the block that holds seq, or of an earlier one.
func (d Dir) Locate(seq uint64) (Place, error) {
	blocks, err := d.List()
	if err != nil {
		return Place{}, err
	}
	later, _ := slices.BinarySearchFunc(blocks, seq, func(block int, seq uint64) int {
		order := 1
		d.scanBlock(Place{Block: block}, func(first Found, err error) bool {
			if err == nil && first.Seq <= seq {
				order = -1
			}
			return err != nil
		})
		return order
	})
	if later == 0 {
		return Place{}, nil
	}
	return Place{Block: blocks[later-1]}, nil
}

// window is the unread part of a block.
type window struct {
	file    *os.File
	hash    hash.Hash64
	place   Place
	size    int64
	data    []byte
	chunk   int
	scratch [checksumBytes]byte
}

func (d Dir) scanBlock(from Place, yield func(Found, error) bool) (more bool) {
	file, err := os.Open(d.Path(from.Block))
	if os.IsNotExist(err) {
		return true
	} else if err != nil {
		yield(Found{}, err)
		return false
	}
	defer func() { _ = file.Close() }()
	w := window{file: file, hash: d.blockHash(from.Block), place: from, chunk: firstChunkBytes}
	w.size, err = file.Seek(0, io.SeekEnd)
	for err == nil && w.place.Offset < w.size {
		var found Found
		var fault *Fault
		if found, fault, err = w.next(); err != nil {
			break
		}
		if fault == nil && !yield(found, nil) || fault != nil && !yield(Found{}, fault) {
			return false
		}
	}
	if err != nil {
		yield(Found{}, err)
	}
	return err == nil
}

func (w *window) next() (Found, *Fault, error) {
	found := Found{Place: w.place}
	size := prefixBytes
	err := w.fill(size)
	if len(w.data) >= size {
		size = storedBytes(w.data)
		err = w.fill(size)
	}
	if err != nil {
		return found, nil, err
	}
	if size > 0 && size <= len(w.data) {
		var intact bool
		if found.Message, intact = decode(w.hash, w.data[:size], w.scratch[:]); intact {
			w.skip(size)
			return found, nil, nil
		}
	}
	fault := &Fault{Path: w.file.Name(), Offset: w.place.Offset, Torn: size > len(w.data)}
	if err := w.fill(int(w.size - w.place.Offset)); err != nil {
		return found, nil, err
	}
	if w.skipToMessage() {
		fault.Torn = false
	}
	return found, fault, nil
}

// fill makes the window hold size bytes, or all that is left. It never reuses memory.
func (w *window) fill(size int) error {
	left := int(w.size - w.place.Offset)
	if len(w.data) >= min(size, left) {
		return nil
	}
	data := make([]byte, min(max(size, w.chunk), left))
	w.chunk = min(2*w.chunk, maxChunkBytes)
	read, err := w.file.ReadAt(data, w.place.Offset)
	w.data = data[:read]
	if errors.Is(err, io.EOF) {
		w.size, err = w.place.Offset+int64(read), nil
	}
	return err
}

func (w *window) skip(size int) {
	w.data = w.data[size:]
	w.place.Offset += int64(size)
}

// skipToMessage passes over bad bytes to the next intact message, or to the end.
func (w *window) skipToMessage() bool {
	const plausibleSeq = 1 << 40
	for len(w.data) > prefixBytes {
		w.skip(1)
		size := storedBytes(w.data)
		if size == 0 || size > len(w.data) || le.Uint64(w.data[4:]) > plausibleSeq {
			continue
		}
		if _, intact := decode(w.hash, w.data[:size], w.scratch[:]); intact {
			return true
		}
	}
	w.skip(len(w.data))
	return false
}
