package observe

import (
	"context"
	"path/filepath"
	"time"

	"github.com/harness/harness/ingest/snapshot"
)

// foresightPatience bounds the look at the files.
const foresightPatience = 5 * time.Second

// Foresee records whether the work that a command would discard could be saved. It stores nothing.
func (s *Snapshots) Foresee(ctx context.Context, o *Observation) {
	request := snapshot.Request{Root: filepath.ToSlash(o.Workspace.Root), Dry: true}
	request.Targets, request.Refs, _ = o.discards()
	if len(request.Targets)+len(request.Refs) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, foresightPatience)
	defer cancel()
	o.Event.Facts.Saved = savedOf(s.Store.Take(ctx, &request), !o.Policy.Record.Content)
}
