package daemon

import (
	"runtime"
	"sync"
	"time"
)

const (
	// slowHook is longer than a hook takes unless something else wants the core.
	slowHook = 10 * time.Millisecond
	// idleBeforeOneCore is how long the daemon keeps every core after it last needed them.
	idleBeforeOneCore = 500 * time.Millisecond
)

// cores keeps the daemon on one core while it only has one hook at a time.
//
// A hook passes through half a dozen goroutines, most of them NATS's. With a
// spare core each handover wakes another thread, which made the daemon's part
// of a hook half as long again. Any command, a second hook or a slow one brings every core back.
type cores struct {
	mu         sync.Mutex
	busy       int
	usingAll   bool
	lastNeeded time.Time
}

// processCores is shared by the daemons of a process, of which tests run many.
var processCores = cores{usingAll: true}

// use notes that a request has begun, and returns the function that notes its end.
func (c *cores) use(heavy bool) (done func()) {
	began := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy++
	heavy = heavy || c.busy > 1
	if heavy {
		c.useAllCores()
	} else if c.usingAll && began.Sub(c.lastNeeded) > idleBeforeOneCore {
		c.usingAll = false
		runtime.GOMAXPROCS(1)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.busy--
		if heavy || time.Since(began) > slowHook {
			c.useAllCores()
		}
	}
}

func (c *cores) useAllCores() {
	c.lastNeeded = time.Now()
	if !c.usingAll {
		c.usingAll = true
		runtime.SetDefaultGOMAXPROCS()
	}
}
