package ingest

import (
	"context"
	"time"

	"github.com/harness/harness/ingest/git"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/schema"
)

// observeCommitted records which of a write's files another session claims although it has committed them.
// It starts git only for a file that is claimed, so an ordinary write does not pay for that.
func (p *Pipeline) observeCommitted(ctx context.Context, o *observe.Observation, patience time.Duration) {
	e := o.Event
	if e.Kind != schema.ToolBefore || e.Facts.Tool == nil || e.Facts.Tool.Class != schema.ToolWrite || !o.Workspace.IsRepository() {
		return
	}
	var claimed []string
	// If the views cannot be read, no rule will find a claim in them either.
	_ = p.Peek(func(views projections.Reader) {
		for _, file := range e.Facts.Tool.Files {
			if len(presence.Neighbours(views, e, file.Path, e.Time)) > 0 {
				claimed = append(claimed, file.Path)
			}
		}
	})
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, file := range claimed {
		if git.Committed(ctx, o.Workspace.Root, file) {
			e.Facts.Committed = append(e.Facts.Committed, file)
		}
	}
}
