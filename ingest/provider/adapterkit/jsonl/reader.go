package jsonl

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// checkpointBytes is how much of a large file an interrupted import may have to report again.
const checkpointBytes = 32 << 20

var errRewritten = errors.New("the file no longer begins with what was imported")

// Opener makes the Sources.Open of a client's transcripts. newRecords starts translating one from its first record.
//
// The cursor is a count of records with their checksum, so it holds however the file is saved or compressed later.
func Opener(name schema.Provider, newRecords func(path string) provider.Records) func(string, schema.Progress) provider.Reader {
	return func(path string, cursor schema.Progress) provider.Reader {
		return &reader{provider: name, newRecords: newRecords, path: path, imported: cursor}
	}
}

// reader reads one transcript as it grows.
type reader struct {
	provider   schema.Provider
	newRecords func(path string) provider.Records
	path       string
	// imported is the cursor that the reader was opened with.
	imported schema.Progress

	// The rest is what the last Read left.
	info       fs.FileInfo
	cursor     schema.Progress
	translator translator
	position   position
}

// position is the end of the last line that was read.
type position struct {
	breaks, offset int64
	// ending is the text just before offset. The next Read goes on from offset only if the file has these very bytes there,
	// which it has not if it was rewritten, or is compressed or UTF-16. An empty ending makes it start again.
	ending []byte
}

func (p *position) moveTo(in *file, l line) {
	const endingBytes = 256
	p.breaks, p.offset = in.breaks, in.offset
	p.ending = append(p.ending[:0], l.raw[max(len(l.raw)-endingBytes, 0):]...)
}

// Read implements provider.Reader. A file that could not be read is tried again only when it has changed.
func (r *reader) Read(ctx context.Context, info fs.FileInfo, emit func(provider.Chunk) error) (provider.Reading, error) {
	before := r.info
	if before != nil && info.Size() == before.Size() && info.ModTime().Equal(before.ModTime()) {
		return provider.Reading{Cursor: r.cursor}, nil
	}
	r.info = info
	in, err := r.open(ctx, before != nil && os.SameFile(before, info))
	if err != nil {
		return provider.Reading{}, err
	}
	defer in.close()
	reading, err := r.readRest(in, emit)
	if err != nil || in.whole {
		r.position = position{}
	}
	return reading, err
}

func (r *reader) readRest(in *file, emit func(provider.Chunk) error) (reading provider.Reading, err error) {
	t := &r.translator
	t.modified = schema.At(r.info.ModTime())
	rejectedBefore := t.rejected
	nextCheckpoint := in.offset + checkpointBytes
	var reports []provider.Report
	for {
		l, err := in.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return reading, err
		}
		if halfWritten(l) {
			reading.UnfinishedLine = l.number
			break
		}
		reports = t.read(reports[:0], l)
		r.position.moveTo(in, l)
		chunk := provider.Chunk{Reports: reports, Bytes: l.bytes}
		if in.offset >= nextCheckpoint {
			chunk.Checkpoint = &schema.Progress{Records: t.count, Checksum: t.checksum}
			nextCheckpoint = in.offset + checkpointBytes
		}
		if err := emit(chunk); err != nil {
			return reading, err
		}
	}
	r.cursor = schema.Progress{Size: r.info.Size(), Modified: schema.At(r.info.ModTime()), Records: t.count, Checksum: t.checksum}
	reading.Cursor, reading.BadRecords = r.cursor, t.rejected-rejectedBefore
	return reading, nil
}

// open returns the file at its first line that has not been reported.
func (r *reader) open(ctx context.Context, sameFile bool) (*file, error) {
	if sameFile {
		if in := r.openAtPosition(); in != nil {
			return in, nil
		}
	}
	r.position = position{}
	in, err := r.openAfter(ctx, r.imported)
	if errors.Is(err, errRewritten) {
		// The reports' keys drop whatever the old and the new content share.
		return r.openAfter(ctx, schema.Progress{})
	}
	return in, err
}

// openAtPosition returns nil if reading cannot go on where it last ended.
func (r *reader) openAtPosition() *file {
	at := r.position
	if len(at.ending) == 0 {
		return nil
	}
	handle, err := os.Open(r.path)
	if err != nil {
		return nil // Opening it from the start fails too, and reports why.
	}
	found := make([]byte, len(at.ending))
	if _, err := handle.ReadAt(found, at.offset-int64(len(found))); err != nil || !bytes.Equal(found, at.ending) {
		_ = handle.Close()
		return nil
	}
	const usualGrowthBytes = 16 << 10
	rest := bufio.NewReaderSize(io.NewSectionReader(handle, at.offset, math.MaxInt64-at.offset), usualGrowthBytes)
	return &file{lines: &lines{in: rest, breaks: at.breaks, offset: at.offset}, handle: handle}
}

// openAfter starts a new translation, and takes it past the records that the cursor covers.
func (r *reader) openAfter(ctx context.Context, cursor schema.Progress) (*file, error) {
	in, err := openFile(r.path)
	if err != nil {
		return nil, err
	}
	r.translator = translator{provider: r.provider, records: r.newRecords(r.path), file: r.path}
	if err := r.skip(ctx, in, cursor); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// skip translates lines and drops their reports, because what a line means depends on those before it.
func (r *reader) skip(ctx context.Context, in *file, cursor schema.Progress) error {
	t := &r.translator
	var dropped []provider.Report
	for t.count < cursor.Records {
		if err := ctx.Err(); err != nil {
			return err
		}
		l, err := in.next()
		if errors.Is(err, io.EOF) {
			return errRewritten
		} else if err != nil {
			return err
		}
		dropped = t.read(dropped[:0], l)
	}
	if t.checksum != cursor.Checksum {
		return errRewritten
	}
	t.rejected = 0
	return nil
}
