package blocks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
)

// ErrUnsupported means that a stream uses a feature of JetStream that this package does not read.
// The files may be perfectly sound, so this is never damage, and no reason to repair them.
var ErrUnsupported = errors.New("unsupported JetStream storage")

// JetStream sets these bits in the sequence number of a note which says that the message of that number is gone.
const (
	erasedBit    = 1 << 63
	tombstoneBit = 1 << 62
)

// maxSeq is beyond any real sequence number. The bits above it are taken for flags.
const maxSeq = 1 << 40

// Removal is JetStream's note that it no longer serves a message. The log removes none,
// so JetStream has lost the message, or some other program has been at the stream.
type Removal struct {
	Path   string
	Offset int64
	Seq    uint64
}

func (r *Removal) Error() string {
	return fmt.Sprintf("JetStream notes at byte %d of %s that it has removed message %d", r.Offset, r.Path, r.Seq)
}

// classify returns nil for an ordinary message. It is given only messages that pass their checksum.
func classify(found *Found, path string) error {
	seq := found.Seq &^ (erasedBit | tombstoneBit)
	switch {
	case seq > maxSeq:
		return fmt.Errorf("%w: the message at byte %d of %s has unknown flags in its number %#x",
			ErrUnsupported, found.Place.Offset, path, found.Seq)
	case seq != found.Seq || seq == 0:
		return &Removal{Path: path, Offset: found.Place.Offset, Seq: seq}
	}
	return nil
}

// checkEncoding tells a block that is compressed or encrypted from one that is damaged, given its first bytes.
func checkEncoding(path string, start []byte) error {
	if _, err := os.Stat(strings.TrimSuffix(path, blockSuffix) + ".key"); err == nil {
		return fmt.Errorf("%w: %s is encrypted", ErrUnsupported, path)
	}
	if isCompressed(start) {
		return fmt.Errorf("%w: %s is compressed", ErrUnsupported, path)
	}
	return nil
}

// isCompressed looks for "cmp", the number of an algorithm and the original size. An ordinary
// block would begin so only with a message of over 16 MiB, which is more than the log stores.
func isCompressed(start []byte) bool {
	rest, found := bytes.CutPrefix(start, []byte("cmp"))
	if !found || len(rest) == 0 || rest[0] == 0 {
		return false
	}
	_, length := binary.Uvarint(rest[1:])
	return length > 0
}
