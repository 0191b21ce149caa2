package blocks

import (
	"bufio"
	"errors"
	"hash"
	"os"

	"github.com/harness/harness/events/atomicfile"
)

// blockBytes is the size at which JetStream starts a new block.
const blockBytes = 8 << 20

// Writer makes the blocks of a new stream. JetStream takes them up when a stream of that name is created.
type Writer struct {
	dir   Dir
	block int
	size  int
	file  *os.File
	out   *bufio.Writer
	hash  hash.Hash64
	// stored is reused for each message.
	stored []byte
}

// Create empties a stream's directory and starts writing it.
func Create(dir Dir) (*Writer, error) {
	if err := os.RemoveAll(string(dir)); err != nil {
		return nil, err
	}
	return &Writer{dir: dir, out: bufio.NewWriterSize(nil, 256<<10)}, os.MkdirAll(dir.Messages(), 0o700)
}

// Add appends a message without headers.
func (w *Writer) Add(seq uint64, time int64, subject string, data []byte) error {
	size := prefixBytes + len(subject) + len(data) + checksumBytes
	if w.file == nil || w.size+size > blockBytes {
		if err := w.nextBlock(); err != nil {
			return err
		}
	}
	stored := le.AppendUint32(w.stored[:0], uint32(size))
	stored = le.AppendUint64(le.AppendUint64(stored, seq), uint64(time))
	stored = le.AppendUint16(stored, uint16(len(subject)))
	stored = append(append(stored, subject...), data...)
	w.stored = checksum(w.hash, stored, &Message{Data: stored[prefixBytes:]}, stored)
	w.size += size
	_, err := w.out.Write(w.stored)
	return err
}

func (w *Writer) nextBlock() (err error) {
	if err := w.closeBlock(); err != nil {
		return err
	}
	w.block++
	w.size, w.hash = 0, w.dir.blockHash(w.block)
	w.file, err = os.OpenFile(w.dir.Path(w.block), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	w.out.Reset(w.file)
	return err
}

func (w *Writer) closeBlock() error {
	if w.file == nil {
		return nil
	}
	file := w.file
	w.file = nil
	return errors.Join(w.out.Flush(), file.Sync(), file.Close())
}

// Close syncs what was written.
func (w *Writer) Close() error {
	return errors.Join(w.closeBlock(), atomicfile.SyncDir(w.dir.Messages()), atomicfile.SyncDir(string(w.dir)))
}
