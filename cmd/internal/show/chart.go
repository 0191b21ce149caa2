package show

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// TableWithBars is Table, with a bar for each value after its row. Bars are only for a terminal, and only take room that is left over.
func (s *Screen) TableWithBars(headings []string, rows [][]string, values []int64) {
	const narrowest, widest = 4, 24
	room := s.width
	for i, heading := range headings {
		width := len(strings.TrimLeft(heading, ">="))
		for _, row := range rows {
			width = max(width, runewidth.StringWidth(Line(row[i])))
		}
		room -= width + len(columnGap)
	}
	if s.terminal && room >= narrowest {
		rows = slices.Clone(rows)
		most := slices.Max(append([]int64{0}, values...))
		for i, value := range values {
			rows[i] = append(slices.Clip(rows[i]), bar(value, most, min(room, widest)))
		}
	}
	s.Table(headings, rows)
}

// bar draws value as a part of most, in up to so many columns. Any value above zero shows.
func bar(value, most int64, columns int) string {
	if value <= 0 {
		return ""
	}
	tips := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	eighths := max(int(float64(value)/float64(most)*float64(columns*len(tips))), 1)
	return strings.Repeat("█", eighths/len(tips)) + tips[eighths%len(tips)]
}

// Sparkline draws values in up to so many columns. A column that stands for several shows the largest.
func Sparkline(values []int64, columns int) string {
	if len(values) == 0 {
		return ""
	}
	heights := []rune("▁▂▃▄▅▆▇█")
	most := max(slices.Max(values), 1)
	line := make([]rune, min(columns, len(values)))
	for i := range line {
		value := slices.Max(values[i*len(values)/len(line) : (i+1)*len(values)/len(line)])
		line[i] = heights[max(value, 0)*int64(len(heights)-1)/most]
	}
	return string(line)
}
