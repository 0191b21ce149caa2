package history

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// namedLikeTranscript reports whether a file is worth opening when nobody has asked for it by name.
func namedLikeTranscript(path string) bool {
	name := uncompressedName(path)
	return strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".jsonl.record") ||
		strings.HasSuffix(name, ".json") && !strings.HasSuffix(name, ".meta.json")
}

func uncompressedName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".zst"), ".gz")
}

// transcript is an open file, as lines.
type transcript struct {
	*lines
	file         *os.File
	decompressor io.Closer
}

// openTranscript opens a regular file that may be compressed, and may be one JSON document rather than one a line.
func openTranscript(path string) (_ *transcript, err error) {
	t := new(transcript)
	if t.file, err = os.Open(path); err != nil {
		return nil, err
	}
	var input io.ReadCloser = t.file
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		input, err = gzip.NewReader(t.file)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(t.file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*schema.MaxInputBytes)); err == nil {
			input = decoder.IOReadCloser()
		}
	}
	if err != nil {
		return nil, errors.Join(err, t.file.Close())
	}
	if t.lines = newLines(input); input != t.file {
		t.decompressor, t.recoded = input, true
	}
	start, _ := t.in.Peek(512)
	first, _, _ := bytes.Cut(bytes.TrimLeft(start, padding), []byte("\n"))
	t.whole = string(bytes.Trim(first, padding)) == "{" && !strings.HasSuffix(uncompressedName(path), ".jsonl")
	return t, nil
}

// close cannot lose anything, since the file was only read.
func (t *transcript) close() {
	if t.decompressor != nil {
		_ = t.decompressor.Close()
	}
	_ = t.file.Close()
}

// errEmpty is a file that has no lines yet.
var errEmpty = errors.New("it is empty")

// detect finds whose transcript a file is from its first lines. It is nil if nobody's.
func detect(path string, histories []provider.History) (provider.History, error) {
	const linesTried = 200
	t, err := openTranscript(path)
	if err != nil {
		return nil, err
	}
	defer t.close()
	for tried := range linesTried {
		l, err := t.next()
		switch {
		case errors.Is(err, io.EOF) && tried == 0:
			return nil, errEmpty
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		}
		record := string(l.text)
		for _, history := range histories {
			if history.Recognises(record) {
				return history, nil
			}
		}
	}
	return nil, nil
}

// walk calls visit for root, or for each file under it that is named like a
// transcript, or with the error of whatever cannot be listed. It follows links, each directory once.
func walk(root string, visit func(path string, info fs.FileInfo, err error)) {
	linked := map[string]bool{}
	var enter func(path string)
	enter = func(path string) {
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() {
			if err == nil && !info.Mode().IsRegular() {
				err = errors.New("it is not a regular file")
			}
			if path == root || namedLikeTranscript(path) {
				visit(path, info, err)
			}
			return
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			visit(path, nil, err)
		}
		for _, entry := range entries {
			child := filepath.Join(path, entry.Name())
			if entry.Type()&fs.ModeSymlink != 0 {
				target, err := filepath.EvalSymlinks(child)
				if err != nil || linked[target] {
					continue
				}
				linked[target] = true
			} else if entry.Name() == ".git" || entry.Name() == "node_modules" || !entry.IsDir() && !namedLikeTranscript(child) {
				continue
			}
			enter(child)
		}
	}
	enter(root)
}
