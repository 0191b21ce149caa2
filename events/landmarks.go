package events

import (
	"bytes"
	"slices"
	"sync"

	"github.com/harness/harness/schema"
)

// landmarkKinds are the events that say how to read the others. They always travel with their facts.
var landmarkKinds = []schema.Kind{schema.OriginCreated, schema.OriginKeyChanged, schema.LogGap, schema.SyncShared}

// landmarkCache holds a stream's few landmarks, which are found by subject without decoding the rest.
type landmarkCache struct {
	mu      sync.Mutex
	scanned uint64
	events  []*schema.Event
}

// landmarks lists the landmark events up to a position.
func (s *stream) landmarks(last uint64) ([]*schema.Event, error) {
	c := &s.landmarkCache
	c.mu.Lock()
	defer c.mu.Unlock()
	for found, err := range s.messages(c.scanned+1, last) {
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(landmarkKinds, func(k schema.Kind) bool { return bytes.HasSuffix(found.Subject, []byte(k)) }) {
			entry, err := s.decode(&found)
			if err != nil {
				return nil, err
			}
			if slices.Contains(landmarkKinds, entry.Event.Kind) {
				c.events = append(c.events, entry.Event)
			}
		}
		c.scanned = found.Seq
	}
	end := len(c.events)
	for end > 0 && c.events[end-1].Position > last {
		end--
	}
	return c.events[:end:end], nil
}

func positionsOf(events []*schema.Event, kind schema.Kind) []uint64 {
	var positions []uint64
	for _, e := range events {
		if e.Kind == kind {
			positions = append(positions, e.Position)
		}
	}
	return positions
}
