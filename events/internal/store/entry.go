package store

import (
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/harness/harness/events/internal/keys"
	"github.com/harness/harness/events/internal/nats/embedded"
	"github.com/harness/harness/events/internal/nats/publish"
	"github.com/harness/harness/schema"
)

// Entry is an event together with its stored bytes.
type Entry struct {
	// Event has its header and facts, but not its text.
	Event  *schema.Event
	Record schema.Record
}

// Decode reads the record that is stored at a position of an origin's stream, and checks it against its own hashes.
// In the origin's own stream, as opposed to a copy of its feed, the position must be the event's Seq.
func Decode(data []byte, origin string, own bool, position uint64) (Entry, error) {
	var record schema.Record
	if err := schema.Unmarshal(data, &record); err != nil {
		return Entry{}, fmt.Errorf("unreadable record: %w", err)
	}
	e, err := record.Open()
	if err != nil {
		return Entry{}, err
	}
	if e.Origin != origin || (own && e.Seq != position) {
		return Entry{}, fmt.Errorf("event %s stands in its place", e.Ref())
	}
	e.Position = position
	return Entry{Event: e, Record: record}, nil
}

// Head describes a chain that ends with this entry.
func (e Entry) Head() Head {
	return Head{Seq: e.Event.Seq, Hash: e.Record.Hash(), Recorded: e.Event.Recorded}
}

func (e Entry) message() (*nats.Msg, error) {
	message, err := publish.Message(&e.Event.Header, e.Record)
	if err != nil {
		return nil, fmt.Errorf("encode event %s: %w", e.Event.Ref(), err)
	}
	if size := len(message.Data); size > embedded.MaxDataBytes {
		return nil, fmt.Errorf("%w: %s has %d bytes and the limit is %d", keys.ErrTooLarge, e.Event.Kind, size, embedded.MaxDataBytes)
	}
	return message, nil
}
