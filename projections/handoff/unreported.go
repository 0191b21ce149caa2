package handoff

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// foldCommand notes that a turn has run something that may change files without naming them.
func foldCommand(w *projections.Writer, e *schema.Event) {
	tool := e.Facts.Tool
	if tool == nil || !e.Kind.AfterAction() || (tool.Class != schema.ToolShell && tool.Class != schema.ToolMCP) {
		return
	}
	key := projections.Key(e.Origin, e.Session)
	if rec, ok := records.Get(w, key); ok && !rec.RanCommand {
		rec.RanCommand = true
		records.Put(w, key, rec)
	}
}

// addUnreported adds what scripts and generators wrote, from git's list at the end of a turn.
// That list also holds what the person had left uncommitted, and what neighbours wrote.
func (rec *record) addUnreported(w *projections.Writer, e *schema.Event) {
	before, _ := trees.Get(w, projections.Key(e.Origin, e.Worktree))
	if e.Facts.Inspection == nil || !rec.RanCommand || before.Seen < rec.Prompted {
		return
	}
	known := slices.Concat(rec.Files, rec.neighboursFiles(w))
	var unreported []File
	for _, path := range e.Facts.Inspection.Changed {
		file := changeOf(e, path)
		_, wasDirty := before.entryOf(file)
		if !wasDirty && !slices.ContainsFunc(known, func(other File) bool { return sameFile(other, file) }) {
			unreported = append(unreported, file)
		}
	}
	// Nothing tells when in the turn they were written, so they outdate no check.
	rec.Files = append(unreported, rec.Files...)
	rec.Files = rec.Files[max(0, len(rec.Files)-maxFiles):]
}

// neighboursFiles lists the files of the other sessions that were at work in the worktree during this turn.
func (rec *record) neighboursFiles(r projections.Reader) (files []File) {
	entries, _ := places.Get(r, worktreeKey(rec.Origin, rec.Worktree))
	for _, entry := range entries {
		if entry.At >= rec.Prompted && entry.Session != rec.ID {
			other, _ := records.Get(r, projections.Key(rec.Origin, entry.Session))
			files = append(files, other.Files...)
		}
	}
	return files
}
