package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/projections"
)

const (
	// staleFile exists while the views may hold text that has since been erased. Open then discards them.
	staleFile = "stale"
	// rebuildRetry is the wait after a rebuild that failed, as on a full disk.
	rebuildRetry = 5 * time.Second
)

// Rebuild folds the whole log into new views and puts them in place of the
// current ones, which serve meanwhile. It also ends a halt, unless the log is damaged.
func (v *Views) Rebuild(ctx context.Context) error {
	v.rebuilding.Lock()
	defer v.rebuilding.Unlock()
	return v.rebuild(ctx)
}

// RebuildAfter runs a change to what the log reads as, such as the arrival or
// loss of a text key, and rebuilds the views. A crash cannot leave the old ones in use.
func (v *Views) RebuildAfter(ctx context.Context, change func() error) error {
	v.rebuilding.Lock()
	defer v.rebuilding.Unlock()
	stale := filepath.Join(v.dir, staleFile)
	if err := atomicfile.CreateOnce(stale, nil); err != nil && !errors.Is(err, os.ErrExist) {
		return fmt.Errorf("note that the views are stale: %w", err)
	}
	changeErr := change()
	// Once text is gone the views must follow, whether or not the caller still waits.
	if err := v.rebuild(v.lifetime); err != nil {
		return errors.Join(changeErr, err)
	}
	return errors.Join(changeErr, os.Remove(stale), ctx.Err())
}

func (v *Views) rebuild(ctx context.Context) error {
	// Only a rebuild replaces v.current, so it can be read without the writer's lock.
	old := v.current
	next, err := v.openGeneration(old.number + 1)
	if err != nil {
		return fmt.Errorf("rebuild the views: %w", err)
	}
	err = v.catchUp(ctx, next)
	if err == nil {
		v.writer.Pause(func() { err = v.switchTo(ctx, next) })
	}
	if err != nil {
		return errors.Join(fmt.Errorf("rebuild the views: %w", err), next.remove())
	}
	return old.remove()
}

// switchTo folds what was logged during the rebuild, and makes next the current generation. The writer must be paused.
func (v *Views) switchTo(ctx context.Context, next *generation) error {
	if errors.Is(v.halted, errClosed) {
		return errClosed
	}
	if err := next.store.CatchUp(ctx, v.log); err != nil {
		return err
	}
	v.current, v.halted = next, v.log.Damage()
	v.planSave()
	return nil
}

func (v *Views) rebuildUntilWhole() {
	for errors.Is(v.Halted(), projections.ErrDamaged) {
		err := v.Rebuild(v.lifetime)
		if err == nil {
			return
		}
		slog.Error("the views could not be rebuilt", "cause", err)
		select {
		case <-time.After(rebuildRetry):
		case <-v.lifetime.Done():
		}
	}
}
