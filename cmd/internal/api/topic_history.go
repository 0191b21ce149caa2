package api

import (
	"context"

	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/schema"
)

var historyTopic = topic{
	routes: []handler{Import, recordStream, Spend, Statusline},
	start: func(ctx context.Context, s *Service) {
		s.follower, s.importing = history.NewFollower(s.Pipeline), make(chan struct{}, 1)
		s.Go(func() { s.follower.Run(ctx) })
	},
}

type historyState struct {
	follower *history.Follower
	// importing is held by the one import that may run.
	importing chan struct{}
}

// follow notes that a live transcript may have grown. It never blocks.
func (h *historyState) follow(name schema.Provider, transcript string) {
	h.follower.Follow(name, transcript)
}

// catchUpTranscripts logs what the followed transcripts have gained.
func (h *historyState) catchUpTranscripts(ctx context.Context) { h.follower.CatchUp(ctx) }
