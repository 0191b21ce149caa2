package api

import (
	"context"

	"github.com/harness/harness/schema"
)

var historyTopic = topic{}

type historyState struct{}

// follow notes that a live transcript may have grown. It never blocks.
func (*historyState) follow(schema.Provider, string) {}

// catchUpTranscripts logs what the followed transcripts have gained.
func (*historyState) catchUpTranscripts(context.Context) {}
