package api

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

// EventFilter selects events. An empty field selects all.
type EventFilter struct {
	// Kinds are whole kinds, or their starts up to a dot: "shell" selects shell.before and shell.after.
	Kinds    []string        `json:"kinds,omitempty"`
	Provider schema.Provider `json:"provider,omitempty"`
	// Session is the start of the provider's id or of the opaque one.
	Session string `json:"session,omitempty"`
}

func (f *EventFilter) selects(e *schema.Event) bool {
	kind := func(wanted string) bool { return strings.HasPrefix(string(e.Kind)+".", wanted+".") }
	return (len(f.Kinds) == 0 || slices.ContainsFunc(f.Kinds, kind)) &&
		(f.Provider == "" || f.Provider == e.Provider) &&
		(strings.HasPrefix(e.Facts.SessionName, f.Session) || strings.HasPrefix(e.Session, f.Session))
}

// EventsRequest asks for events.
type EventsRequest struct {
	EventFilter
	// Follow goes on with new events until the caller leaves.
	Follow bool `json:"follow,omitempty"`
}

// Events sends events in their JSON form, each origin's in order.
var Events = Stream("events", func(ctx context.Context, call *Call, request EventsRequest, send func(json.RawMessage) error) (None, error) {
	call.Refresh(ctx)
	log, sent := call.Pipeline.Log(), map[string]uint64{}
	for {
		changed := log.Changed()
		for _, mark := range log.Marks() {
			if mark.Position <= sent[mark.Origin] {
				continue
			}
			for e, err := range log.Read(ctx, mark.Origin, sent[mark.Origin]+1, mark.Position) {
				if err == nil && request.selects(e) {
					var line []byte
					if line, err = json.Marshal(e.JSON()); err == nil {
						err = send(line)
					}
				}
				if err != nil {
					return None{}, err
				}
			}
			sent[mark.Origin] = mark.Position
		}
		if !request.Follow {
			return None{}, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return None{}, ctx.Err()
		}
	}
})
