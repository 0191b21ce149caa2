package service

import (
	"context"
	"log/slog"
	"slices"

	"github.com/harness/harness/ingest/snapshot/undo"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/steps"
	"github.com/harness/harness/schema"
)

// openUndoer also puts back the files of an undo that was killed, before any hook sees them.
func (s *Service) openUndoer(ctx context.Context) {
	s.Undoer = &undo.Undoer{Store: s.Pipeline.Snapshots(), Journal: s.Pipeline.Home().Path("undo.json"), Logged: s.undoIsLogged}
	if err := s.Undoer.Recover(ctx); err != nil {
		slog.Error("an undo is half done", "cause", err)
	}
}

func (s *Service) undoIsLogged(ctx context.Context, session string, done schema.Undo) (logged bool, err error) {
	err = s.Pipeline.Read(ctx, func(views projections.Reader) error {
		logged = slices.ContainsFunc(steps.Turns(views, s.Pipeline.Log().Origin(), session), func(t steps.Turn) bool {
			return t.Undo != nil && t.Undo.Before == done.Before && t.Undo.After == done.After
		})
		return nil
	})
	return logged, err
}
