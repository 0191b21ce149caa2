package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// spooled is one hook's events, as they wait in the spool.
type spooled struct {
	Format uint8          `msgpack:"v"`
	Events []spooledEvent `msgpack:"events"`
	// Transcript has the session's usage, which no later hook may point to.
	Transcript Transcript `msgpack:"transcript"`
}

type spooledEvent struct {
	Header schema.Header `msgpack:"header"`
	Facts  schema.Facts  `msgpack:"facts"`
	Text   schema.Text   `msgpack:"text"`
	Place  place         `msgpack:"place"`
	Bulk   []bulkText    `msgpack:"bulk,omitempty"`
}

// Offline answers a hook that the daemon could not: by the floor alone. It
// spools the redacted event with the reply. The reply is good even with an error.
func Offline(ctx context.Context, home wire.Home, request *wire.HookRequest) (reply []byte, err error) {
	in := newIntake(home, time.Now)
	call := translate(request)
	entry := spooled{Format: schema.Format, Transcript: call.transcript()}
	for i, o := range in.observeHook(ctx, call, in.setPolicyFromFiles) {
		d := in.draft(o)
		var outcome decide.Outcome
		if d.Event.Facts.Hook != nil {
			outcome = decide.DecideOffline(d.Event)
			attach(d.Event, outcome)
		}
		if i == 0 {
			warnAtStart(&outcome, d.Event.Kind, func() string { return spoolTrouble(home) })
			reply = call.render(outcome, d.rewrites)
		}
		if d.private {
			dropText(d.Event)
		}
		entry.Events = append(entry.Events, spooledEvent{d.Event.Header, d.Event.Facts, d.Event.Text, d.place, d.bulk})
	}
	data, err := schema.Marshal(&entry)
	if err == nil {
		err = home.Spool().Put(request.Nonce, data)
	}
	if err != nil {
		return reply, fmt.Errorf("the event was judged but not recorded: %w", err)
	}
	return reply, nil
}
