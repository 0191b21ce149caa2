package api

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/events"
	"github.com/harness/harness/schema"
)

// EventFilter selects events. An empty field selects all.
type EventFilter struct {
	// Kinds are whole kinds, or their starts up to a dot: "shell" selects shell.before and shell.after.
	Kinds    []string        `json:"kinds,omitempty"`
	Provider schema.Provider `json:"provider,omitempty"`
	// Session is the start of the provider's id or of the opaque one, and Origin the start of an origin's.
	Session string `json:"session,omitempty"`
	Origin  string `json:"origin,omitempty"`
	// Project is a project's name, remote or id, or "." for the caller's.
	Project string `json:"project,omitempty"`
	// Since is the first time that is selected, and Until the first that is not.
	Since schema.Time `json:"since,omitempty"`
	Until schema.Time `json:"until,omitempty"`

	projects []string
}

func (f *EventFilter) selects(e *schema.Event) bool {
	kind := func(wanted string) bool { return strings.HasPrefix(string(e.Kind)+".", wanted+".") }
	return (len(f.Kinds) == 0 || slices.ContainsFunc(f.Kinds, kind)) &&
		(f.Provider == "" || f.Provider == e.Provider) &&
		(f.Project == "" || slices.Contains(f.projects, e.Project)) &&
		(f.Since == 0 || e.Time >= f.Since) && (f.Until == 0 || e.Time < f.Until) &&
		(strings.HasPrefix(e.Facts.SessionName, f.Session) || strings.HasPrefix(e.Session, f.Session))
}

// EventsRequest asks for events.
type EventsRequest struct {
	EventFilter
	// Follow goes on with new events until the caller leaves.
	Follow bool `json:"follow,omitempty"`
	// After says how far into each origin the caller has read already.
	After []schema.Mark `json:"after,omitempty"`
	// Marks asks for a JSON array of one schema.Mark now and then among the events, to say how far they have got.
	Marks bool `json:"marks,omitempty"`
}

// markEvery is the most events between two marks.
const markEvery = 1000

// Events sends events in their JSON form, each origin's in the order in which they came here.
var Events = Stream("events", func(ctx context.Context, call *Call, request EventsRequest, send func(json.RawMessage) error) (None, error) {
	err := sendEvents(ctx, call, &request, send)
	if request.Follow && request.Marks && ctx.Err() != nil {
		// The caller knows where to go on from with the next daemon.
		err = nil
	}
	return None{}, err
})

func sendEvents(ctx context.Context, call *Call, request *EventsRequest, send func(json.RawMessage) error) error {
	if request.Project == "" {
		call.Refresh(ctx)
	} else if err := call.Read(ctx, func(r *Reading) (err error) {
		request.projects, err = r.narrowTo(ctx, request.Project)
		return err
	}); err != nil {
		return err
	}
	log := call.Pipeline.Log()
	sent := map[string]uint64{}
	for _, mark := range request.After {
		sent[mark.Origin] = mark.Position
	}
	for {
		changed := log.Changed()
		for _, end := range log.Marks() {
			if end.Position > sent[end.Origin] && strings.HasPrefix(end.Origin, request.Origin) {
				if err := request.sendRange(ctx, log, sent[end.Origin]+1, end, send); err != nil {
					return err
				}
				sent[end.Origin] = end.Position
			}
		}
		if !request.Follow {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *EventsRequest) sendRange(
	ctx context.Context, log *events.Log, from uint64, end schema.Mark, send func(json.RawMessage) error,
) error {
	for e, err := range log.Read(ctx, end.Origin, from, end.Position) {
		if err != nil {
			return err
		}
		// What another machine has not shared is a header alone, and comes again whole if it ever is.
		if unshared := e.Origin != log.Origin() && e.Missing&schema.FactsWithheld != 0; !unshared && r.selects(e) {
			err = sendJSON(send, e.JSON())
		}
		if err == nil && r.Marks && (e.Position%markEvery == 0 || e.Position == end.Position) {
			err = sendJSON(send, []schema.Mark{{Origin: e.Origin, Position: e.Position}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sendJSON[T any](send func(json.RawMessage) error, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode an event: %w", err)
	}
	return send(line)
}
