package intake

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// offlinePatience bounds a snapshot that the hook's own child takes.
const offlinePatience = 3 * time.Second

// Offline answers a hook that the daemon could not: by the floor, and by masking. It
// spools the redacted event with the reply. The reply is good even with an error.
func Offline(ctx context.Context, home wire.Home, request *wire.HookRequest) (reply []byte, err error) {
	in := New(home, "", time.Now)
	call := Translate(request)
	var drafts []*Draft
	for i, o := range in.ObserveHook(ctx, call, nil) {
		if i == 0 {
			snapshots := observe.NewSnapshots(string(home))
			snapshots.Take(ctx, o, offlinePatience)
			// A snapshot that is not on disk yet is still in the system's cache.
			_ = snapshots.Store.Sync()
		}
		d := in.Draft(o)
		var outcome decide.Outcome
		if d.Event.Facts.Hook != nil {
			d.Event.Facts.Hook.RecordOnly = o.Policy.Record.Only
			outcome = decide.DecideOffline(d.Event)
			d.SetOutcome(outcome)
		}
		if i == 0 {
			reply = call.Reply(outcome, d.Rewrites, func() string { return spoolWarning(home) })
		}
		drafts = append(drafts, d)
	}
	if err := in.spool(request.Nonce, drafts, call.Transcript()); err != nil {
		return reply, fmt.Errorf("the event was judged but not recorded: %w", err)
	}
	return reply, nil
}

// SpoolStream keeps what a stream reported, redacted, for a daemon that cannot be reached now.
func SpoolStream(ctx context.Context, home wire.Home, reports []provider.Report, transcript Transcript) error {
	in := New(home, "", time.Now)
	return in.spool(rand.Text(), in.DraftReports(ctx, schema.SourceStream, reports), transcript)
}

// spoolWarningAge tells a daemon that cannot log from one that is only starting.
const spoolWarningAge = time.Minute

// spoolWarning is empty unless events have been waiting in the spool for some time.
func spoolWarning(home wire.Home) string {
	entries, _ := home.Spool().Entries()
	if len(entries) == 0 {
		return ""
	}
	oldest, err := os.Stat(entries[0])
	if err != nil || time.Since(oldest.ModTime()) < spoolWarningAge {
		return ""
	}
	return "harness: the daemon is not logging, so only the floor applies and events are spooled. Run `harness doctor`."
}
