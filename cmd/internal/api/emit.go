package api

import (
	"context"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/schema"
)

// Emitted names a custom event.
type Emitted struct {
	schema.Ref
	// Duplicate says that an event with the same key was logged before, and is the one named.
	Duplicate bool `json:"duplicate"`
}

// Emit logs a custom event in the caller's project.
var Emit = Action("emit", func(ctx context.Context, call *Call, custom intake.Custom) (Emitted, error) {
	receipt, err := call.Pipeline.Emit(ctx, call.Workspace(ctx), custom)
	return Emitted{receipt.Ref, receipt.Duplicate}, err
}).ForAgents()
