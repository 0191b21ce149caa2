package ingest

import (
	"context"
	"log/slog"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// HookAnswer is the daemon's answer to a hook.
type HookAnswer struct {
	// Op is wire.OpReply, wire.OpInspect or wire.OpUnavailable.
	Op         string
	Body       []byte
	Transcript Transcript
}

// Transcript is a file that a hook says to follow. Its Path is empty if the hook names none.
type Transcript struct {
	Provider schema.Provider `msgpack:"provider"`
	Path     string          `msgpack:"path"`
}

func (c *hookCall) transcript() Transcript {
	return Transcript{Provider: c.reports[0].Provider, Path: c.reports[0].Transcript}
}

// Hook records one hook and answers it. A reply means that the event is on disk.
func (p *Pipeline) Hook(ctx context.Context, request *wire.HookRequest) HookAnswer {
	call := translate(request)
	observations := p.observeHook(ctx, call, p.setLivePolicy)
	plan, drafts := p.inspect(ctx, request, observations[0])
	if plan != nil {
		return HookAnswer{Op: wire.OpInspect, Body: plan}
	}
	asking := len(drafts)
	for _, o := range observations {
		drafts = append(drafts, p.draft(o))
	}

	receipts, err := p.Submit(ctx, drafts...)
	var outcome decide.Outcome
	if err == nil {
		outcome, err = p.outcomeOf(ctx, receipts[asking])
	}
	if err != nil {
		// Once for each cause, or a full disk would get a line for every hook.
		cause := err.Error()
		if last := p.lastFailure.Swap(&cause); last == nil || *last != cause {
			slog.Error("hooks cannot be logged, and are spooled", "cause", err)
		}
		return HookAnswer{Op: wire.OpUnavailable}
	}
	warnAtStart(&outcome, call.reports[0].Kind, p.storeTrouble)
	return HookAnswer{Op: wire.OpReply, Body: call.render(outcome, drafts[asking].rewrites), Transcript: call.transcript()}
}

// outcomeOf answers a second delivery as the first was answered, except that
// the agent is not told the same context twice.
func (p *Pipeline) outcomeOf(ctx context.Context, receipt Receipt) (decide.Outcome, error) {
	if !receipt.Duplicate {
		return receipt.outcome, nil
	}
	first, err := p.log.Get(ctx, receipt.Ref.Origin, receipt.Ref.Seq)
	if err != nil {
		return decide.Outcome{}, err
	}
	decision := first.Facts.Decision
	if sent := decision.Sent(); sent == schema.Abstain || sent == schema.Context {
		return decide.Outcome{}, nil
	}
	outcome := decide.Outcome{Decision: *decision, Text: first.Text.Sent}
	if outcome.Text == "" && decision.Verdict.Refuses() {
		outcome.Text = "harness has already refused this very call. rule=" + decision.Rule
	}
	return outcome, nil
}
