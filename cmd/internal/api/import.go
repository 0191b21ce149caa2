package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// progressEvery is how often an import says how far it has got.
const progressEvery = 100 * time.Millisecond

type historyState struct {
	follower *history.Follower
	// importing is held by the one import that may run.
	importing chan struct{}
}

// followTranscripts logs what live transcripts gain, until ctx ends.
func followTranscripts(ctx context.Context, s *Service) {
	s.follower, s.importing = history.NewFollower(s.Pipeline), make(chan struct{}, 1)
	s.Go(func() { s.follower.Run(ctx) })
}

// Import reads transcripts into the log.
var Import = Stream("import", func(ctx context.Context, call *Call, request history.Request, send func(history.Progress) error) (history.Result, error) {
	select {
	case call.importing <- struct{}{}:
		defer func() { <-call.importing }()
	case <-ctx.Done():
		return history.Result{}, ctx.Err()
	}
	// What hooks have told goes first, so that the transcripts do not tell it again.
	call.Refresh(ctx)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var sent time.Time
	return history.Import(ctx, call.Pipeline, call.Pipeline.Log().Origin(), request, func(progress history.Progress) {
		if time.Since(sent) < progressEvery {
			return
		}
		sent = time.Now()
		if err := send(progress); err != nil {
			cancel(err)
		}
	})
})

// streamBatch is part of a stream. Its reports are msgpack, since their JSON leaves facts out.
type streamBatch struct {
	Reports     []byte          `json:"reports"`
	Provider    schema.Provider `json:"provider"`
	Transcripts []string        `json:"transcripts,omitempty"`
}

var recordStream = Action("record-stream", func(ctx context.Context, call *Call, batch streamBatch) (None, error) {
	var reports []provider.Report
	if err := schema.Unmarshal(batch.Reports, &reports); err != nil {
		return None{}, Usagef("the reports are unreadable: %v", err)
	}
	call.DrainIfWaiting(ctx)
	_, err := call.Pipeline.Record(ctx, schema.SourceStream, reports)
	for _, transcript := range batch.Transcripts {
		call.follower.Follow(batch.Provider, transcript)
	}
	return None{}, err
})

// StreamRecorder hands a headless stream's reports to the daemon, or to the spool while that cannot take them.
type StreamRecorder struct {
	Client   Client
	Provider schema.Provider
	Locator  *history.Locator
	// retry is when the daemon is next worth waiting for.
	retry time.Time
}

// daemonPatience is how long a stream waits for the daemon, and how long it then does without.
const daemonPatience = 15 * time.Second

// Record returns once the reports are on disk. It is for one goroutine.
func (s *StreamRecorder) Record(ctx context.Context, reports []provider.Report) error {
	if len(reports) == 0 {
		return nil
	}
	batch := streamBatch{Provider: s.Provider, Transcripts: s.Locator.Transcripts(reports)}
	var err error
	if time.Now().After(s.retry) {
		if batch.Reports, err = schema.Marshal(&reports); err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, daemonPatience)
		defer cancel()
		if _, err = recordStream.Call(limited, s.Client, batch); err == nil {
			return nil
		}
		s.retry = time.Now().Add(daemonPatience)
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
