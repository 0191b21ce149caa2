package timeline

import (
	"context"
	"slices"

	"github.com/harness/harness/events"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// Read returns a session's events in the log's order. It reads from the end, a stretch at a time, until enough
// accepts what it has; a nil enough reads them all.
func Read(ctx context.Context, log *events.Log, views projections.Reader, s *sessions.Session, enough func([]*schema.Event) bool) ([]*schema.Event, error) {
	const stretch = 512
	var read []*schema.Event
	for _, run := range slices.Backward(sessions.Runs(views, s.Origin, s.ID)) {
		for last := run.Last; last >= run.First; {
			if enough != nil && len(read) > 0 && enough(read) {
				return read, nil
			}
			first := run.First
			if enough != nil && last-first >= stretch {
				first = last - stretch + 1
			}
			var found []*schema.Event
			for e, err := range log.ReadSession(ctx, s.Origin, s.ID, first, last) {
				if err != nil {
					return nil, err
				}
				found = append(found, e)
			}
			read, last = append(found, read...), first-1
		}
	}
	return read, nil
}
