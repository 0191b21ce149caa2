package history

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// tail is how far one live file has been read.
type tail struct {
	path    string
	history provider.History
	info    fs.FileInfo

	translator translator
	// breaks and offset are where to go on. An offset of zero starts afresh.
	breaks, offset int64
	// ending is the bytes before offset, by which a rewritten file is noticed.
	ending []byte
}

const endingBytes = 256

func (t *tail) unchanged(info fs.FileInfo) bool {
	return t.info != nil && info.Size() == t.info.Size() && info.ModTime().Equal(t.info.ModTime())
}

// read logs the usage in the file's new lines. Hooks have told the rest.
func (t *tail) read(ctx context.Context, store Store, info fs.FileInfo) error {
	in, err := t.open(info)
	if t.info, t.offset = info, 0; err != nil {
		return err
	}
	defer in.close()
	t.translator.undated = schema.At(info.ModTime())

	var b batch
	for finished := false; !finished; {
		l, err := in.next()
		switch {
		case errors.Is(err, io.EOF):
			finished = true
		case err != nil:
			return err
		case halfWritten(l):
			finished, in.offset = true, in.offset-l.bytes
		default:
			first := len(b.reports)
			b.reports = t.translator.read(b.reports, l)
			b.reports = b.reports[:first+len(slices.DeleteFunc(b.reports[first:], toldByHooks))]
		}
		if len(b.reports) > 0 && (finished || b.full()) {
			if _, err := store.Record(ctx, schema.SourceTranscript, b.reports); err != nil {
				return unlogged{err}
			}
			b.reset()
		}
	}
	if !in.recoded && !in.whole {
		t.breaks, t.offset, t.ending = in.breaks, in.offset, endingAt(in.file, in.offset)
	}
	return nil
}

func toldByHooks(r provider.Report) bool {
	return r.Kind != schema.UsageRequest && r.Kind != schema.UsageTotal && r.Kind != schema.UsagePlan && r.Kind != schema.InputRejected
}

// open goes on where the last read ended, unless the file has been replaced or rewritten.
func (t *tail) open(info fs.FileInfo) (*transcript, error) {
	if t.offset > 0 && os.SameFile(info, t.info) {
		file, err := os.Open(t.path)
		if err != nil {
			return nil, err
		}
		if bytes.Equal(endingAt(file, t.offset), t.ending) {
			const usualBytes = 16 << 10
			rest := io.NewSectionReader(file, t.offset, 1<<62)
			return &transcript{lines: &lines{in: bufio.NewReaderSize(rest, usualBytes), breaks: t.breaks, offset: t.offset}, file: file}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
	t.translator = translator{provider: t.history.Provider(), records: t.history.Transcript(t.path), file: t.path}
	return openTranscript(t.path)
}

// endingAt returns less than it should if the file is now shorter, or cannot be read.
func endingAt(file *os.File, offset int64) []byte {
	ending := make([]byte, min(offset, endingBytes))
	n, _ := file.ReadAt(ending, offset-int64(len(ending)))
	return ending[:n]
}
