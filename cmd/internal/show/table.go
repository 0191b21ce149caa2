package show

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	columnGap       = "  "
	narrowestColumn = 10
)

type column struct {
	// index is its place in a row.
	index, width int
	right, id    bool
}

// Table writes rows in columns. A heading that begins with ">" marks figures, which are aligned right and never cut,
// and one that begins with "=" marks ids, which are never cut or left out. To fit the terminal the other columns are
// cut, and then columns between the first and the last are left out. With no headings, there is no heading line.
func (s *Screen) Table(headings []string, rows [][]string) {
	var columns []column
	lines := make([][]string, 0, len(rows)+1)
	if len(headings) > 0 {
		var titles []string
		for i, heading := range headings {
			columns = append(columns, column{index: i, right: strings.HasPrefix(heading, ">"), id: strings.HasPrefix(heading, "=")})
			titles = append(titles, strings.TrimLeft(heading, ">="))
		}
		lines = append(lines, titles)
	}
	lines = append(lines, rows...)
	for n, row := range lines {
		lines[n] = slices.Clone(row)
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, column{index: i})
			}
			lines[n][i] = Line(cell)
			columns[i].width = max(columns[i].width, runewidth.StringWidth(lines[n][i]))
		}
	}
	if s.width > 0 {
		columns = fit(columns, s.width)
	}
	for n, row := range lines {
		line := layOut(row, columns)
		if n == 0 && len(headings) > 0 {
			line = s.bold(line)
		}
		s.write(line)
	}
}

func layOut(row []string, columns []column) string {
	var cells []string
	for _, c := range columns {
		if c.index >= len(row) {
			break
		}
		fill := runewidth.FillRight
		if c.right {
			fill = runewidth.FillLeft
		}
		cells = append(cells, fill(runewidth.Truncate(row[c.index], c.width, "…"), c.width))
	}
	return strings.TrimRight(strings.Join(cells, columnGap), " ")
}

// fit leaves out columns, from the right, until the rest can be narrowed to the width or none can go.
func fit(columns []column, width int) []column {
	narrowed, fits := narrow(columns, width)
	for i := len(columns) - 2; i > 0 && !fits; i-- {
		if !columns[i].id {
			columns = slices.Delete(columns, i, i+1)
			narrowed, fits = narrow(columns, width)
		}
	}
	return narrowed
}

// narrow cuts the widest columns of text until the table fits, or they can get no narrower.
func narrow(columns []column, width int) (narrowed []column, fits bool) {
	narrowed = slices.Clone(columns)
	var text []*column
	total := -len(columnGap)
	for i := range narrowed {
		c := &narrowed[i]
		if !c.right && !c.id {
			c.width, text = min(c.width, max(width, narrowestColumn)), append(text, c)
		}
		total += c.width + len(columnGap)
	}
	for ; total > width && text != nil; total-- {
		widest := slices.MaxFunc(text, func(a, b *column) int { return a.width - b.width })
		if widest.width <= narrowestColumn {
			break
		}
		widest.width--
	}
	return narrowed, total <= width
}
