// Package ledger reports a headless client's work to the daemon, from the process that runs the client.
// That process outlives any one daemon, so calls are retried, and what cannot be delivered is spooled.
package ledger

import (
	"context"
	"time"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/schema"
)

// Run is the daemon as a run.Ledger.
type Run struct{ Client api.Client }

// Open implements run.Ledger.
func (l Run) Open(ctx context.Context, opening run.Opening) (run.Admission, error) {
	return retry(ctx, l.Client, api.OpenRun, opening)
}

// Start implements run.Ledger.
func (l Run) Start(ctx context.Context, start run.Start) (run.Admission, error) {
	return retry(ctx, l.Client, api.StartRun, start)
}

// Recorder implements run.Ledger.
func (l Run) Recorder(name schema.Provider, locator *history.Locator) run.Recorder {
	return (&Stream{Client: l.Client, Provider: name, Locator: locator}).Record
}

// Poll implements run.Ledger.
func (l Run) Poll(ctx context.Context, poll run.Poll) (run.Orders, error) {
	return api.PollRun.Call(ctx, l.Client, poll)
}

// End implements run.Ledger.
func (l Run) End(ctx context.Context, ending run.Ending) (run.Summary, error) {
	return retry(ctx, l.Client, api.EndRun, ending)
}

// Capsule implements run.Ledger.
func (l Run) Capsule(ctx context.Context, session string) (string, error) {
	made, err := api.CapsuleCreate.Call(ctx, l.Client, api.CapsuleRequest{Session: session})
	return made.Fragment.Markdown, err
}

// retry rides out a daemon that is stopped or killed in the middle of a call.
func retry[Request, Response any](
	ctx context.Context, client api.Client, route *api.Route[Request, api.None, Response], request Request,
) (Response, error) {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		response, err := route.Call(ctx, client, request)
		if err == nil || attempt == attempts {
			return response, err
		}
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
	}
}
