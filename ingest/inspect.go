package ingest

import (
	"context"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/wire"
)

// inspect returns a plan when the event cannot be decided before the hook has
// run gates. Once the request carries their results, it adds them to the
// observation and returns the events to log ahead of it.
func (p *Pipeline) inspect(context.Context, *wire.HookRequest, *observe.Observation) (plan []byte, results []*Draft) {
	return nil, nil
}

// RunInspection carries out a plan in the hook's child. The result goes into HookRequest.Inspection.
func RunInspection(_ context.Context, _ wire.Home, plan []byte) []byte { return plan }
