package ingest

import (
	"bytes"
	"context"
	"path"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/ingest/snapshot/changes"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

// commandEditBytes bounds the text that the end of one turn redacts and compares, since the agent waits for it.
const commandEditBytes = 512 << 10

// commandEdits turns what a turn's commands changed into edits, so that blame finds lines that a script wrote.
// The text comes from snapshots, which never leave their store, so the event gets only fingerprints.
func (p *Pipeline) commandEdits(ctx context.Context, root string, made []changes.Change) (found []edits.Edit) {
	room := commandEditBytes
	for _, change := range made[:min(len(made), observe.MaxChangedFiles)] {
		name := snapshot.Relative(change.To.Path, root)
		before, knownBefore := p.textOf(ctx, change.From)
		after, knownAfter := p.textOf(ctx, change.To)
		if !knownBefore || !knownAfter || before == after || floor.SecretName(path.Base(name)) {
			continue
		}
		edit := edits.Between(name, before, after)
		switch {
		case !change.From.Exists():
			edit.Op = schema.EditCreate
		case !change.To.Exists():
			edit.Op = schema.EditDelete
		}
		if size := len(edit.Hunks[0].Before) + len(edit.Hunks[0].After); size <= room {
			edit.Unquoted = true
			found, room = append(found, edit), room-size
		}
	}
	return found
}

// textOf reads a saved file. One that does not exist is empty. It reports false for what is no text or cannot be read in time.
func (p *Pipeline) textOf(ctx context.Context, file snapshot.File) (text string, known bool) {
	if ctx.Err() != nil || file.Unsaved != "" || file.IsLink() {
		return "", false
	}
	data, err := p.Snapshots().Content(ctx, file)
	data = plaintext.Decode(data)
	return string(data), err == nil && bytes.IndexByte(data, 0) < 0
}
