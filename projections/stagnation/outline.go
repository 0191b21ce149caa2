package stagnation

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/fingerprint"
)

// maxOutlineLines bounds the lines that are remembered of one failure.
const maxOutlineLines = 100

// An outline recognises a check's failure when more or less of it is shown, as by `tail -20` and then `tail -40`.
// It holds only checksums, since text can be erased.
type outline struct {
	// Lines is empty if the output was too long to be known whole.
	Lines []uint32
	// Telling is of the lines that say what failed, or zero if there are none.
	Telling uint32
}

func outlineOf(e *schema.Event) (o outline) {
	sum := func(text string) uint32 { return crc32.ChecksumIEEE([]byte(fingerprint.Normalize(text))) }
	o.Telling = sum(cmp.Or(e.Text.Telling, handoff.TellingLines(e.Text.Output)))
	excerpt := slices.ContainsFunc(e.Facts.Content, func(c schema.ContentRef) bool { return c.Field == "output" })
	if excerpt || strings.Count(e.Text.Output, "\n") > maxOutlineLines {
		return o
	}
	for line := range strings.Lines(strings.TrimSpace(e.Text.Output)) {
		o.Lines = append(o.Lines, sum(line))
	}
	return o
}

// overlaps reports whether one output is the start or the end of the other. Long ones are compared by their telling lines.
func (o outline) overlaps(other outline) bool {
	a, b := o.Lines, other.Lines
	n := min(len(a), len(b))
	if n == 0 {
		return o.Telling != 0 && o.Telling == other.Telling
	}
	return slices.Equal(a[:n], b[:n]) || slices.Equal(a[len(a)-n:], b[len(b)-n:])
}

// fuller returns the outline that shows more, so that a glimpse of the last line does not join two different failures.
func (o outline) fuller(other outline) outline {
	if len(o.Lines) == 0 || (len(other.Lines) > 0 && len(o.Lines) >= len(other.Lines)) {
		return o
	}
	return other
}
