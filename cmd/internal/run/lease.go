package run

import (
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"github.com/harness/harness/ingest/wire"
)

// A lease is a lock that `harness run` holds while a run is open. The system
// releases it however the process ends, which a process id could not prove.
func leaseOf(home wire.Home, id string) *flock.Flock {
	return flock.New(home.Path("runs", id+".lock"), flock.SetPermissions(0o600))
}

func takeLease(home wire.Home, id string) (release func(), err error) {
	if err := errors.Join(home.Create(), os.MkdirAll(home.Path("runs"), 0o700)); err != nil {
		return nil, fmt.Errorf("make the directory for a run's lock: %w", err)
	}
	lease := leaseOf(home, id)
	if err := lease.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lease.Path(), err)
	}
	return func() { _, _ = lease.Close(), os.Remove(lease.Path()) }, nil
}

// Abandoned reports whether the process that opened a run has gone, and if so clears up after it.
func Abandoned(home wire.Home, id string) bool {
	lease := leaseOf(home, id)
	free, err := lease.TryLock()
	if free {
		_, _, _ = lease.Close(), os.Remove(lease.Path()), os.RemoveAll(relayDir(home, id))
	}
	return free || errors.Is(err, os.ErrNotExist)
}
