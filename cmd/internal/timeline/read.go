package timeline

import (
	"context"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// Read returns a session's events in the log's order. It reads from the end, a stretch at a time, until enough
// accepts what it has; a nil enough reads them all.
func Read(ctx context.Context, log projections.Source, views projections.Reader, s *sessions.Session, enough func([]*schema.Event) bool) ([]*schema.Event, error) {
	const stretch = 512
	var events []*schema.Event
	for _, run := range slices.Backward(sessions.Runs(views, s.Origin, s.ID)) {
		for last := run.Last; last >= run.First; {
			if enough != nil && len(events) > 0 && enough(events) {
				return events, nil
			}
			first := run.First
			if enough != nil && last-first >= stretch {
				first = last - stretch + 1
			}
			var found []*schema.Event
			for e, err := range log.Read(ctx, s.Origin, first, last) {
				if err != nil {
					return nil, err
				}
				if e.Session == s.ID {
					found = append(found, e)
				}
			}
			events, last = append(found, events...), first-1
		}
	}
	return events, nil
}
