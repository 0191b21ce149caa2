package show

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Viewer is what a Screen knows of the person who reads it.
type Viewer struct {
	// Getenv looks up NO_COLOR, TERM and COLUMNS.
	Getenv func(name string) string
	Now    func() time.Time
	Zone   *time.Location
}

// Screen writes for a person. Everything that passes through it is made
// harmless, so callers need not escape recorded text. The first error is kept for Flush.
type Screen struct {
	Viewer
	out *bufio.Writer
	// width is 0 where lines need not fit, as in a pipe.
	width            int
	terminal, styled bool
}

// NewScreen writes to out, with styles and a width only if that is a terminal. It honours NO_COLOR and COLUMNS.
func NewScreen(out io.Writer, viewer Viewer) *Screen {
	s := &Screen{Viewer: viewer, out: bufio.NewWriter(out), width: TerminalWidth(out)}
	s.terminal = IsTerminal(out)
	s.styled = s.terminal && viewer.Getenv("NO_COLOR") == "" && viewer.Getenv("TERM") != "dumb"
	if columns, err := strconv.Atoi(viewer.Getenv("COLUMNS")); err == nil && columns > 0 {
		s.width = columns
	}
	return s
}

// IsTerminal reports whether a person is at the other end of a reader or a writer.
func IsTerminal[Stream any](stream Stream) bool {
	file, isFile := any(stream).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// TerminalWidth is the number of columns of the terminal behind out, or 0 if there is none.
func TerminalWidth(out io.Writer) int {
	file, isFile := out.(*os.File)
	if !isFile {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

// When writes a time as the viewer's clock shows it.
func (s *Screen) When(t time.Time) string { return t.In(s.Zone).Format(time.DateTime) }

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
		safe = fmt.Appendf(append(safe, data[:i]...), `\u%04x`, r)
		data = data[i+size:]
	}
}
