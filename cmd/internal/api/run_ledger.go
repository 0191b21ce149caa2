package api

import (
	"context"
	"time"

	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/schema"
)

// RunLedger is the daemon as a run.Ledger.
type RunLedger struct{ Client Client }

// Open implements run.Ledger.
func (l RunLedger) Open(ctx context.Context, opening run.Opening) (run.Admission, error) {
	return retry(ctx, l.Client, openRun, opening)
}

// Start implements run.Ledger.
func (l RunLedger) Start(ctx context.Context, start run.Start) (run.Admission, error) {
	return retry(ctx, l.Client, startRun, start)
}

// Recorder implements run.Ledger.
func (l RunLedger) Recorder(name schema.Provider, locator *history.Locator) run.Recorder {
	return (&StreamRecorder{Client: l.Client, Provider: name, Locator: locator}).Record
}

// Poll implements run.Ledger.
func (l RunLedger) Poll(ctx context.Context, poll run.Poll) (run.Orders, error) {
	return pollRun.Call(ctx, l.Client, poll)
}

// End implements run.Ledger.
func (l RunLedger) End(ctx context.Context, ending run.Ending) (run.Summary, error) {
	return retry(ctx, l.Client, endRun, ending)
}

// Capsule implements run.Ledger.
func (l RunLedger) Capsule(ctx context.Context, session string) (string, error) {
	made, err := CapsuleCreate.Call(ctx, l.Client, CapsuleRequest{Session: session})
	return made.Fragment.Markdown, err
}

// retry rides out a daemon that is stopped or killed in the middle of a call.
func retry[Request, Response any](ctx context.Context, client Client, route *Route[Request, None, Response], request Request) (Response, error) {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		response, err := route.Call(ctx, client, request)
		if err == nil || attempt == attempts {
			return response, err
		}
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
	}
}
