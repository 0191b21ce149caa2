package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// Stream hands a headless stream's reports to the daemon, or to the spool while that cannot take them.
type Stream struct {
	Client   api.Client
	Provider schema.Provider
	Locator  *history.Locator
	// retryAt is when the daemon is next worth waiting for.
	retryAt time.Time
}

// streamTimeout is how long a stream waits for the daemon, and how long it then does without.
const streamTimeout = 15 * time.Second

// Record returns once the reports are on disk. It is for one goroutine.
func (s *Stream) Record(ctx context.Context, reports []provider.Report) error {
	if len(reports) == 0 {
		return nil
	}
	batch := api.StreamBatch{Provider: s.Provider, Transcripts: s.Locator.Transcripts(reports)}
	var err error
	if time.Now().After(s.retryAt) {
		if batch.Reports, err = schema.Marshal(&reports); err != nil {
			return fmt.Errorf("encode the stream's reports: %w", err)
		}
		limited, cancel := context.WithTimeout(ctx, streamTimeout)
		defer cancel()
		if _, err = api.RecordStream.Call(limited, s.Client, batch); err == nil {
			return nil
		}
		s.retryAt = time.Now().Add(streamTimeout)
	}
	var transcript intake.Transcript
	if len(batch.Transcripts) > 0 {
		transcript = intake.Transcript{Provider: s.Provider, Path: batch.Transcripts[0]}
	}
	if spoolErr := intake.SpoolStream(ctx, s.Client.Home, reports, transcript); spoolErr != nil {
		return fmt.Errorf("part of the stream was not recorded: %w", errors.Join(err, spoolErr))
	}
	return nil
}
