package show

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Screen writes for a person. Everything that passes through it is made
// harmless, so callers need not escape recorded text. The first error is kept for Flush.
type Screen struct {
	out *bufio.Writer
	// width is 0 where lines need not fit, as in a pipe.
	width  int
	styled bool
}

// NewScreen writes to out, with styles and a width only if that is a terminal. It honours NO_COLOR and COLUMNS.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{out: bufio.NewWriter(out)}
	if file, ok := out.(*os.File); ok && IsTerminal(file) {
		s.width, _, _ = term.GetSize(int(file.Fd()))
		s.styled = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		s.width = columns
	}
	return s
}

// IsTerminal reports whether a person is at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Width is the number of columns that lines should fit, or 0 if they need not.
func (s *Screen) Width() int { return s.width }

// Flush writes what is buffered, and reports the first failure to write.
func (s *Screen) Flush() error { return s.out.Flush() }

// Linef writes one or more lines.
func (s *Screen) Linef(format string, args ...any) { s.write(Text(fmt.Sprintf(format, args...))) }

// Heading writes a line in bold.
func (s *Screen) Heading(text string) { s.write(s.bold(Line(text))) }

func (s *Screen) bold(text string) string {
	if !s.styled {
		return text
	}
	return "\x1b[1m" + text + "\x1b[0m"
}

func (s *Screen) write(line string) { _, _ = s.out.WriteString(line + "\n") }

// JSON writes a value as indented JSON.
func JSON[T any](out io.Writer, value T) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := out.Write(SafeJSON(data.Bytes()))
	return err
}

// SafeJSON escapes the characters that JSON allows in a string and a terminal would obey.
func SafeJSON(data []byte) []byte {
	obeyed := func(r rune) bool { return r >= 0x7f && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	var safe []byte
	for {
		i := bytes.IndexFunc(data, obeyed)
		if i < 0 && safe == nil {
			return data
		} else if i < 0 {
			return append(safe, data...)
		}
		r, size := utf8.DecodeRune(data[i:])
		safe, data = fmt.Appendf(append(safe, data[:i]...), `\u%04x`, r), data[i+size:]
	}
}
