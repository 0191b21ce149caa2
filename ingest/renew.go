package ingest

import (
	"context"
	"os"
	"time"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/repair"
	"github.com/harness/harness/ingest/wire"
)

// NewOrigin gives a home whose daemon is stopped a new origin, which takes over the events that the hub lacks.
func NewOrigin(ctx context.Context, home wire.Home, hub events.Feeds) (repair.Renewal, error) {
	// The views go first, so that a crash cannot leave the old origin's in use.
	if err := os.RemoveAll(home.Path(viewsDir)); err != nil {
		return repair.Renewal{}, err
	}
	return repair.NewOrigin(ctx, string(home), hub, logOptions(home, time.Now))
}
