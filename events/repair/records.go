package repair

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/store"
	"github.com/harness/harness/schema"
)

// A record file is a row of frames, one for each position of a stream. A frame begins with
// four big-endian numbers, and ends with the record as the stream stores it.
const (
	positionAt     = 0  // 8 bytes
	lengthAt       = 8  // 4 bytes: the length of the record
	recordSumAt    = 12 // 4 bytes: CRC-32 of the record
	prefixSumAt    = 16 // 4 bytes: CRC-32 of the 16 bytes before it
	framePrefixLen = 20
)

// indexEvery is how many positions lie between those whose offset in the file is remembered.
const indexEvery = 1024

var bigEndian = binary.BigEndian

// writeRecordFile stores entries at positions 1, 2 and so on. After an error there is no file.
func writeRecordFile(path string, entries iter.Seq2[events.Entry, error]) error {
	return atomicfile.FillPrivate(path, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 256<<10)
		var position uint64
		for entry, err := range entries {
			if err != nil {
				return err
			}
			position++
			if err := writeFrame(out, position, entry.Record); err != nil {
				return fmt.Errorf("write event %s: %w", entry.Event.Ref(), err)
			}
		}
		return out.Flush()
	})
}

func writeFrame(out io.Writer, position uint64, record schema.Record) error {
	data, err := schema.Marshal(&record)
	if err != nil {
		return err
	}
	var prefix [framePrefixLen]byte
	bigEndian.PutUint64(prefix[positionAt:], position)
	bigEndian.PutUint32(prefix[lengthAt:], uint32(len(data)))
	bigEndian.PutUint32(prefix[recordSumAt:], crc32.ChecksumIEEE(data))
	bigEndian.PutUint32(prefix[prefixSumAt:], crc32.ChecksumIEEE(prefix[:prefixSumAt]))
	if _, err := out.Write(prefix[:]); err != nil {
		return err
	}
	_, err = out.Write(data)
	return err
}

// recordFile reads what writeRecordFile wrote.
type recordFile struct {
	path   string
	origin string
	// own says that the file copies the origin's own stream, and not a feed.
	own bool
	// offsets holds where every indexEvery'th position begins, once a reader has passed it.
	offsets map[uint64]int64
}

func newRecordFile(path, origin string, own bool) *recordFile {
	return &recordFile{path: path, origin: origin, own: own, offsets: map[uint64]int64{}}
}

// Intact implements source. A file that is missing has no entries.
func (f *recordFile) Intact(ctx context.Context, from uint64) iter.Seq2[events.Entry, error] {
	return func(yield func(events.Entry, error) bool) {
		err := f.read(ctx, from, func(entry events.Entry) bool { return yield(entry, nil) })
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			yield(events.Entry{}, fmt.Errorf("read the records of origin %s: %w", f.origin, err))
		}
	}
}

func (f *recordFile) read(ctx context.Context, next uint64, visit func(events.Entry) bool) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	frames := frameReader{in: bufio.NewReaderSize(file, 64<<10), offset: f.offsetBefore(next)}
	if _, err := file.Seek(frames.offset, io.SeekStart); err != nil {
		return err
	}
	for ctx.Err() == nil {
		frame, err := frames.next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		if frame.position%indexEvery == 0 {
			f.offsets[frame.position/indexEvery] = frame.offset
		}
		if frame.position < next {
			continue
		}
		entry, err := store.Decode(frame.record, f.origin, f.own, frame.position)
		if errors.Is(err, schema.ErrNewerFormat) {
			return err
		} else if err != nil {
			continue // damaged, so passed over
		}
		if !visit(entry) {
			return nil
		}
		next = frame.position + 1
	}
	return ctx.Err()
}

func (f *recordFile) offsetBefore(position uint64) int64 {
	for slot := position / indexEvery; slot > 0; slot-- {
		if offset, ok := f.offsets[slot]; ok {
			return offset
		}
	}
	return 0
}

type frame struct {
	offset   int64
	position uint64
	record   []byte
}

type frameReader struct {
	in     *bufio.Reader
	offset int64
}

// next returns the next frame that passes both checksums. Past damage it tries
// each byte as the start of a frame, so that only the damaged records are lost.
func (r *frameReader) next() (frame, error) {
	for {
		prefix, err := r.in.Peek(framePrefixLen)
		if err != nil {
			return frame{}, err
		}
		length := bigEndian.Uint32(prefix[lengthAt:])
		if length > events.MaxRecordBytes || crc32.ChecksumIEEE(prefix[:prefixSumAt]) != bigEndian.Uint32(prefix[prefixSumAt:]) {
			r.discard(1)
			continue
		}
		found := frame{offset: r.offset, position: bigEndian.Uint64(prefix[positionAt:]), record: make([]byte, length)}
		recordSum := bigEndian.Uint32(prefix[recordSumAt:])
		r.discard(framePrefixLen)
		if _, err := io.ReadFull(r.in, found.record); err != nil {
			return frame{}, err
		}
		r.offset += int64(length)
		if crc32.ChecksumIEEE(found.record) == recordSum {
			return found, nil
		}
	}
}

func (r *frameReader) discard(count int) {
	_, _ = r.in.Discard(count) // cannot fail for bytes that Peek has returned
	r.offset += int64(count)
}
