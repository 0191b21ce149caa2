package history

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/harness/harness/schema"
)

const readBufferBytes = 128 << 10

// line is one line of input that is not blank.
type line struct {
	// text is valid until the next line is read. It is nil for a line past the limit.
	text   []byte
	number int64
	bytes  int64
	// ended is false for a last line without a line break, which may be half written.
	ended bool
}

// lines splits text into lines, in bounded memory.
type lines struct {
	in *bufio.Reader
	// breaks and offset count the line breaks and the bytes read so far.
	breaks, offset int64
	// whole makes one line of all the input, for a JSON document.
	whole bool
	// recoded says that offset is not a position in the input.
	recoded bool
}

// newLines decodes UTF-16 if the input begins with its byte-order mark.
func newLines(input io.Reader) *lines {
	l := &lines{in: bufio.NewReaderSize(input, readBufferBytes)}
	if start, _ := l.in.Peek(1); len(start) == 1 && start[0] >= 0xfe {
		l.in, l.recoded = bufio.NewReaderSize(transform.NewReader(l.in, unicode.BOMOverride(transform.Nop)), readBufferBytes), true
	}
	return l
}

// padding is what may surround a record: white space, a byte-order mark where
// files were joined, zeros where a crash left a hole, and the end-of-file mark of DOS.
const padding = " \t\r\n\x00\x1a\ufeff"

// next returns the next line that is not blank, or io.EOF.
func (l *lines) next() (line, error) {
	for {
		next, err := l.read()
		if err != nil && !errors.Is(err, io.EOF) {
			return line{}, err
		}
		if next.text == nil && next.bytes > 0 {
			return next, nil
		}
		if next.text = bytes.Trim(next.text, padding); len(next.text) > 0 {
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
		next.bytes, l.offset = next.bytes+int64(len(part)), l.offset+int64(len(part))
		more := errors.Is(err, bufio.ErrBufferFull) || err == nil && l.whole
		switch {
		case next.bytes > schema.MaxInputBytes+int64(len("\r\n")):
			next.text = nil
		case first && !more:
			next.text = part
		default:
			next.text = append(next.text, part...)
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
func (l *lines) pending() bool {
	arrived, _ := l.in.Peek(l.in.Buffered())
	return bytes.IndexByte(bytes.TrimLeft(arrived, padding), '\n') >= 0
}
