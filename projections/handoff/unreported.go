package handoff

import (
	"slices"

	"github.com/harness/harness/schema"
)

// addUnreported adds what scripts and generators wrote, as the snapshot at the end of a turn shows it.
func (rec *record) addUnreported(e *schema.Event) {
	var unreported []File
	for _, path := range e.Facts.Changed {
		file := changeOf(e, path)
		if !slices.ContainsFunc(rec.Files, func(other File) bool { return sameFile(other, file) && other.At >= rec.Prompted }) {
			rec.Files = slices.DeleteFunc(rec.Files, func(other File) bool { return sameFile(other, file) })
			unreported = append(unreported, file)
		}
	}
	// The event does not tell when in the turn they were written, so they outdate no check.
	rec.Files = append(unreported, rec.Files...)
	rec.Files = rec.Files[max(0, len(rec.Files)-maxFiles):]
}
