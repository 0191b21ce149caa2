package usage

import (
	"time"

	"github.com/harness/harness/schema"
)

const (
	// leastMiss leaves out the end of a context, which vendors cache only in whole blocks.
	leastMiss = 2048
	// A cache lives this long after its last use.
	shortCacheLife = 5 * time.Minute
	longCacheLife  = time.Hour
)

// A cache is what a vendor should be holding of one thread.
type cache struct {
	// used is false until the thread shows that its vendor caches at all.
	used bool
	// long says that the latest write was one for an hour.
	long   bool
	tokens int64
}

func (c *cache) note(t schema.Tokens) {
	c.used = c.used || t.CacheRead > 0 || t.CacheWrite > 0
	// A vendor that does not charge for writing caches the whole prompt.
	c.tokens = t.Prompt()
	if t.CacheWrite > 0 {
		c.tokens, c.long = t.CacheRead+t.CacheWrite, t.CacheWriteHour > 0
	}
}

// missed counts the tokens that a request could have read from the cache and did not.
func (c *cache) missed(t schema.Tokens) int64 {
	if missed := min(c.tokens, t.Prompt()) - t.CacheRead; c.used && missed >= leastMiss {
		return missed
	}
	return 0
}

func (c *cache) whyMissed(before, r *request, compacted bool) string {
	life := shortCacheLife
	if c.long {
		life = longCacheLife
	}
	switch {
	case compacted:
		return missCompaction
	case before.Model != r.Model:
		return missModel
	case r.Time.Sub(before.Time) > life:
		return missPause
	}
	return missUnknown
}
