package projections

import (
	"context"
	"iter"

	"github.com/harness/harness/schema"
)

// Source is a log to fold. *events.Log is one.
type Source interface {
	// Marks lists every origin with its last position.
	Marks() []schema.Mark
	// Read yields an origin's events from one position to another, both included.
	Read(ctx context.Context, origin string, from, to uint64) iter.Seq2[*schema.Event, error]
}

// CatchUp folds whatever the source holds that some view has not seen, and flushes.
func (s *Store) CatchUp(ctx context.Context, source Source) error {
	for _, mark := range source.Marks() {
		if err := s.Advance(ctx, source, mark); err != nil {
			return err
		}
	}
	return s.Flush()
}

// Advance folds one origin's events up to a mark.
func (s *Store) Advance(ctx context.Context, source Source, to schema.Mark) error {
	from := s.Position(to.Origin) + 1
	if from > to.Position {
		return nil
	}
	for e, err := range source.Read(ctx, to.Origin, from, to.Position) {
		if err != nil {
			return err
		}
		s.Apply(e)
		if err := s.FlushIfLarge(); err != nil {
			return err
		}
	}
	return nil
}
