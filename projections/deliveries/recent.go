package deliveries

import (
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// recentKeys bounds a Recent, which is simply emptied when full.
const recentKeys = 20_000

// Recent holds every delivery key of the sessions that it has seen begin, so
// that a new key, which nearly every one is, costs no look at the disk. It must
// be given each event that one origin logs. The zero value is ready.
type Recent struct {
	bySession map[string]map[string]uint64
	keys      int
}

// Find is the package's Find.
func (c *Recent) Find(r projections.Reader, origin, session string, key []byte) (seq uint64, found bool) {
	if keys, whole := c.bySession[session]; whole {
		seq, found = keys[string(key)]
		return seq, found
	}
	if _, known := hooked.Get(r, projections.Key(origin, session)); known {
		return Find(r, origin, session, key)
	}
	if c.bySession == nil {
		c.bySession = map[string]map[string]uint64{}
	}
	c.bySession[session] = map[string]uint64{}
	return 0, false
}

// Add notes an event that has been folded.
func (c *Recent) Add(e *schema.Event) {
	keys, whole := c.bySession[e.Session]
	if whole && len(e.Delivery) > 0 {
		keys[string(e.Delivery)] = e.Seq
	}
	if c.keys++; c.keys >= recentKeys {
		*c = Recent{}
	}
}
