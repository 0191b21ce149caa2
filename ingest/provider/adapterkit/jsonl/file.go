package jsonl

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/harness/harness/schema"
)

// Named is the Sources.Named of transcripts, compressed or not.
func Named(path string) bool {
	name := uncompressedName(path)
	if strings.HasSuffix(name, ".meta.json") {
		return false
	}
	return strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".jsonl.record") || strings.HasSuffix(name, ".json")
}

func uncompressedName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".zst"), ".gz")
}

// Lines yields the lines of a file that are not blank, or the error that ends them. It does not check that they are JSON.
func Lines(path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in, err := openFile(path)
		if err != nil {
			yield("", err)
			return
		}
		defer in.close()
		for {
			l, err := in.next()
			if errors.Is(err, io.EOF) || !yield(string(l.text), err) || err != nil {
				return
			}
		}
	}
}

// file is an open file, as lines.
type file struct {
	*lines
	handle       *os.File
	decompressor io.Closer
}

// openFile opens a regular file that may be compressed, and may be one JSON document rather than one a line.
func openFile(path string) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	decompressor, err := decompress(handle)
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	f := &file{lines: newLines(decompressor), handle: handle, decompressor: decompressor}
	start, _ := f.in.Peek(512)
	first, _, _ := bytes.Cut(bytes.TrimLeft(start, padding), []byte("\n"))
	f.whole = string(bytes.Trim(first, padding)) == "{" && !strings.HasSuffix(uncompressedName(path), ".jsonl")
	return f, nil
}

func decompress(handle *os.File) (io.ReadCloser, error) {
	switch strings.ToLower(filepath.Ext(handle.Name())) {
	case ".gz":
		return gzip.NewReader(handle)
	case ".zst":
		decoder, err := zstd.NewReader(handle, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*schema.MaxInputBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(handle), nil
}

// close cannot lose anything, since the file was only read.
func (f *file) close() {
	if f.decompressor != nil {
		_ = f.decompressor.Close()
	}
	_ = f.handle.Close()
}
