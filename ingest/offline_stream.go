package ingest

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// SpoolStream keeps what a stream reported, redacted, for a daemon that cannot be reached now.
func SpoolStream(ctx context.Context, home wire.Home, reports []provider.Report, transcript Transcript) error {
	entry := spooled{Format: schema.Format, Transcript: transcript}
	in := newIntake(home, time.Now)
	for _, d := range in.draftReports(ctx, schema.SourceStream, reports) {
		if d.private {
			dropText(d.Event)
		}
		entry.Events = append(entry.Events, spooledEvent{d.Event.Header, d.Event.Facts, d.Event.Text, d.place, d.bulk})
	}
	data, err := schema.Marshal(&entry)
	if err != nil {
		return err
	}
	return home.Spool().Put(rand.Text(), data)
}
