package show

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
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

// Table writes rows in columns. A heading that begins with ">" has its column
// aligned right, and never cut; the others are cut to fit the terminal. With no headings, there is no heading line.
func (s *Screen) Table(headings []string, rows [][]string) {
	var right []bool
	lines := make([][]string, 0, len(rows)+1)
	if len(headings) > 0 {
		titles := make([]string, len(headings))
		right = make([]bool, len(headings))
		for i, heading := range headings {
			titles[i], right[i] = strings.CutPrefix(heading, ">")
		}
		lines = append(lines, titles)
	}
	var widths []int
	lines = append(lines, rows...)
	for n, row := range lines {
		lines[n] = slices.Clone(row)
		for i, cell := range row {
			if i == len(widths) {
				widths, right = append(widths, 0), append(right, false)
			}
			lines[n][i] = Line(cell)
			widths[i] = max(widths[i], runewidth.StringWidth(lines[n][i]))
		}
	}
	s.fit(widths, right)

	for n, row := range lines {
		for i, cell := range row {
			if cell = runewidth.Truncate(cell, widths[i], "…"); right[i] {
				row[i] = runewidth.FillLeft(cell, widths[i])
			} else {
				row[i] = runewidth.FillRight(cell, widths[i])
			}
		}
		line := strings.TrimRight(strings.Join(row, columnGap), " ")
		if n == 0 && len(headings) > 0 {
			line = s.bold(line)
		}
		s.write(line)
	}
}

const (
	columnGap       = "  "
	narrowestColumn = 10
)

// fit narrows the widest columns of text until the table fits, or they can get no narrower.
func (s *Screen) fit(widths []int, fixed []bool) {
	if s.width == 0 {
		return
	}
	total := -len(columnGap)
	for i := range widths {
		widths[i] = min(widths[i], max(s.width, narrowestColumn))
		total += widths[i] + len(columnGap)
	}
	for ; total > s.width; total-- {
		widest := -1
		for i, width := range widths {
			if !fixed[i] && width > narrowestColumn && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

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
