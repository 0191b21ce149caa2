package events

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/harness/harness/schema"
)

// landmarkKinds are the events that say how to read the others.
var landmarkKinds = []schema.Kind{schema.OriginCreated, schema.OriginKeyChanged, schema.LogGap, schema.SyncShared}

// landmarkCache holds a stream's few landmarks.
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
	kinds := landmarkKinds
	if s.own {
		// A project's setting of sharing follows it to a new id.
		kinds = append([]schema.Kind{schema.ProjectAlias}, kinds...)
	}
	var found []*schema.Event
	for entry, err := range s.ofKinds(c.scanned+1, last, kinds) {
		if err != nil {
			return nil, err
		}
		found = append(found, entry.Event)
	}
	c.events, c.scanned = append(c.events, found...), max(c.scanned, last)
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

// ofKinds finds events by their subjects, without decoding the others.
func (s *stream) ofKinds(from, to uint64, kinds []schema.Kind) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for found, err := range s.messages(from, to) {
			var entry Entry
			if err == nil {
				if !slices.ContainsFunc(kinds, func(k schema.Kind) bool { return bytes.HasSuffix(found.Subject, []byte(k)) }) {
					continue
				}
				entry, err = s.decode(&found)
			}
			if (err != nil || slices.Contains(kinds, entry.Event.Kind)) && !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

func isLandmark(e *schema.Event) bool { return slices.Contains(landmarkKinds, e.Kind) }
