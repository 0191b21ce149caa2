package gate

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/harness/harness/schema"
)

// lock is the right to run a worktree's gates. The system releases it when its process ends,
// however that happens, so none is ever stale.
type lock struct {
	file   *flock.Flock
	waited bool
}

// acquire returns the lock, or who kept it for too long. Where no lock can be made, the gates run without.
func acquire(ctx context.Context, plan *Plan) (*lock, *schema.LockHolder) {
	l := &lock{file: flock.New(plan.Lock)}
	if plan.Lock == "" || os.MkdirAll(filepath.Dir(plan.Lock), 0o700) != nil {
		return l, nil
	}
	ctx, cancel := context.WithTimeout(ctx, plan.LockWait)
	defer cancel()
	// The holder is named beside the lock, since Windows lets nobody else read a locked file.
	holderFile := plan.Lock + ".holder"
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if locked, err := l.file.TryLock(); locked || err != nil {
			break
		}
		l.waited = true
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			// A holder that has not named itself is reported as nobody.
			holder := new(schema.LockHolder)
			data, _ := os.ReadFile(holderFile)
			_ = json.Unmarshal(data, holder)
			return nil, holder
		}
	}
	holder := plan.Holder
	holder.PID = os.Getpid()
	holder.Host, _ = os.Hostname()
	if data, err := json.Marshal(holder); err == nil {
		_ = os.WriteFile(holderFile, data, 0o600)
	}
	return l, nil
}

func (l *lock) release() {
	if l != nil {
		_ = l.file.Unlock()
	}
}
