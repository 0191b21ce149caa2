// Package jsonl reads transcripts and headless streams that hold one JSON record a line.
// An adapter supplies only the translation of a record. A line that cannot be read is reported, and never stops the rest.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

const readBufferBytes = 128 << 10

// padding is what may surround a record: white space, a byte-order mark where
// files were joined, zeros where a crash left a hole, and the end-of-file character of DOS.
const padding = " \t\r\n\x00\x1a\ufeff"

// line is one line of input that is not blank. Its slices are valid until the next line is read.
type line struct {
	// raw is the line with its padding and its line break, and text is the line without them.
	// Both are nil for a line past the limit.
	raw, text []byte
	number    int64
	bytes     int64
	// ended is false for a last line without a line break, which may be half written.
	ended bool
}

// lines splits text into lines, in bounded memory.
type lines struct {
	in *bufio.Reader
	// undecoded is input that has arrived and is not yet in the buffer of in. Only pending looks at it.
	undecoded *bufio.Reader
	// breaks and offset count the line breaks and the bytes of text read so far.
	breaks, offset int64
	// whole makes one line of all the input, for a JSON document.
	whole bool
}

func newLines(input io.Reader) *lines {
	// The decoder reads in small pieces, and each would otherwise be a system call.
	undecoded := bufio.NewReaderSize(input, readBufferBytes)
	return &lines{in: bufio.NewReaderSize(plaintext.NewReader(undecoded), readBufferBytes), undecoded: undecoded}
}

// next returns the next line that is not blank, or io.EOF.
func (l *lines) next() (line, error) {
	for {
		next, err := l.read()
		if err != nil && !errors.Is(err, io.EOF) {
			return line{}, err
		}
		next.text = bytes.Trim(next.raw, padding)
		tooLong := next.raw == nil && next.bytes > 0
		if tooLong || len(next.text) > 0 {
			return next, nil
		}
		if err != nil {
			return line{}, err
		}
	}
}

func (l *lines) read() (line, error) {
	next := line{number: l.breaks + 1}
	for {
		part, err := l.in.ReadSlice('\n')
		first := next.bytes == 0
		more := errors.Is(err, bufio.ErrBufferFull) || (err == nil && l.whole)
		next.bytes += int64(len(part))
		l.offset += int64(len(part))
		switch {
		case next.bytes > schema.MaxInputBytes+int64(len("\r\n")):
			next.raw = nil
		case first && !more:
			next.raw = part
		default:
			next.raw = append(next.raw, part...)
		}
		if err == nil {
			l.breaks++
		}
		if !more {
			next.ended = err == nil || l.whole
			return next, err
		}
	}
}

// pending reports whether a whole line has already arrived, so that next would not wait.
func (l *lines) pending() bool { return holdsLine(l.in) || holdsLine(l.undecoded) }

func holdsLine(buffer *bufio.Reader) bool {
	arrived, _ := buffer.Peek(buffer.Buffered())
	return bytes.IndexByte(bytes.TrimLeft(arrived, padding), '\n') >= 0
}
