package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/builtin"
	"github.com/harness/harness/schema"
)

// generation is one build of the views, with its checkpoints, in a numbered
// directory. A rebuild makes the next one while this one goes on serving.
type generation struct {
	number  int
	dir     string
	store   *projections.Store
	readers sync.WaitGroup
	// checkpointed is the sequence of the newest checkpoint.
	checkpointed uint64
}

const (
	viewsDir = "views"
	// staleMark says that the views hold text which has since been erased.
	staleMark = "stale"
	// rebuildRetry is the pause after a rebuild that failed, as on a full disk.
	rebuildRetry = 5 * time.Second
)

func (p *Pipeline) openGeneration(number int) (*generation, error) {
	g := &generation{number: number, dir: p.intake.Home.Path(viewsDir, strconv.Itoa(number))}
	if err := os.MkdirAll(g.dir, 0o700); err != nil {
		return nil, err
	}
	if saved := g.checkpoints(); len(saved) > 0 {
		g.checkpointed = saved[0].Seq
	}
	var err error
	g.store, err = projections.Open(filepath.Join(g.dir, "live"), builtin.Views()...)
	return g, err
}

// openViews keeps the newest generation if it fits the log, and otherwise starts afresh.
func (p *Pipeline) openViews(ctx context.Context) error {
	root := p.intake.Home.Path(viewsDir)
	entries, _ := os.ReadDir(root)
	newest, stale := 1, false
	for _, entry := range entries {
		number, _ := strconv.Atoi(entry.Name())
		newest, stale = max(newest, number), stale || entry.Name() == staleMark
	}
	for _, entry := range entries {
		if stale || entry.Name() != strconv.Itoa(newest) {
			if err := os.RemoveAll(filepath.Join(root, entry.Name())); err != nil {
				return err
			}
		}
	}

	err := p.adopt(ctx, newest)
	if err == nil || ctx.Err() != nil {
		return err
	}
	slog.Error("rebuilding the views", "cause", err)
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	return p.adopt(ctx, newest)
}

func (p *Pipeline) adopt(ctx context.Context, number int) error {
	g, err := p.openGeneration(number)
	if err != nil {
		return err
	}
	// Views that are ahead of a damaged log are the best there is until it is repaired.
	if p.log.Damage() == nil && !within(g.store.Marks(), p.log.Marks()) {
		return errors.Join(errors.New("the views hold events that the log does not"), g.store.Discard())
	}
	err = p.catchUp(ctx, g)
	if errors.Is(err, projections.ErrDamaged) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err(), g.store.Discard())
	}
	p.views = g
	if err = cmp.Or(p.log.Damage(), err); err != nil {
		p.halt(err)
	}
	return nil
}

// catchUp stops short of the end for a checkpoint, if there is much to fold.
func (p *Pipeline) catchUp(ctx context.Context, g *generation) error {
	const lead = 2 * checkpointEvery
	if head := p.log.Head().Seq; head > g.store.Position(p.log.Origin())+lead {
		near := schema.Mark{Origin: p.log.Origin(), Position: head - lead}
		if err := g.store.Advance(ctx, p.log, near); err != nil {
			return err
		}
		if err := g.checkpointIfOlder(near.Position, checkpointEvery); err != nil {
			return err
		}
	}
	return g.store.CatchUp(ctx, p.log)
}

// within reports whether no mark is beyond its origin's limit.
func within(marks, limits []schema.Mark) bool {
	return !slices.ContainsFunc(marks, func(mark schema.Mark) bool {
		return mark.Position > 0 && !slices.ContainsFunc(limits, func(limit schema.Mark) bool {
			return limit.Origin == mark.Origin && limit.Position >= mark.Position
		})
	})
}

// Rebuild folds the whole log into new views and puts them in place of the
// live ones, which serve meanwhile. It also resumes a halted writer.
func (p *Pipeline) Rebuild(ctx context.Context) error {
	p.rebuilding.Lock()
	defer p.rebuilding.Unlock()
	return p.rebuild(ctx)
}

// Invalidate runs a change to what the log reads as, such as the arrival or
// loss of a text key, and rebuilds the views. A crash cannot leave the old ones in use.
func (p *Pipeline) Invalidate(ctx context.Context, change func() error) error {
	p.rebuilding.Lock()
	defer p.rebuilding.Unlock()
	mark := p.intake.Home.Path(viewsDir, staleMark)
	if err := atomicfile.CreateOnce(mark, nil); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	changeErr := change()
	// Once text is gone the views must follow, whether or not the caller still waits.
	if err := p.rebuild(p.lifetime); err != nil {
		return errors.Join(changeErr, err)
	}
	return errors.Join(changeErr, os.Remove(mark), ctx.Err())
}

func (p *Pipeline) rebuild(ctx context.Context) error {
	// Only a rebuild replaces p.views, so it can be read without the writer.
	old := p.views
	next, err := p.openGeneration(old.number + 1)
	if err != nil {
		return fmt.Errorf("rebuild the views: %w", err)
	}
	if err = p.catchUp(ctx, next); err == nil {
		err = p.switchTo(ctx, next)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("rebuild the views: %w", err), next.remove())
	}
	return old.remove()
}

func (p *Pipeline) switchTo(ctx context.Context, next *generation) error {
	p.lockSettled()
	defer p.writing.Unlock()
	if errors.Is(p.halted, errClosed) {
		return errClosed
	}
	if err := next.store.CatchUp(ctx, p.log); err != nil {
		return err
	}
	p.views, p.halted = next, p.log.Damage()
	p.forgetStaged()
	p.planUpkeep(p.staged.Seq)
	return nil
}

func (p *Pipeline) rebuildUntilWhole() {
	for errors.Is(p.Halted(), projections.ErrDamaged) {
		err := p.Rebuild(p.lifetime)
		if err == nil {
			return
		}
		slog.Error("the views could not be rebuilt", "cause", err)
		select {
		case <-time.After(rebuildRetry):
		case <-p.lifetime.Done():
		}
	}
}

func (g *generation) snapshot() (*projections.Snapshot, error) {
	if _, err := os.Stat(g.dir); err != nil {
		return nil, fmt.Errorf("%w: %w", projections.ErrDamaged, err)
	}
	return g.store.Snapshot()
}

func (g *generation) close() error {
	g.readers.Wait()
	if _, err := os.Stat(g.dir); err != nil || g.store.Err() != nil {
		return errors.Join(g.store.Discard(), os.RemoveAll(g.dir))
	}
	return g.store.Close()
}

func (g *generation) remove() error {
	g.readers.Wait()
	// Whatever is wrong with the store no longer matters.
	_ = g.store.Discard()
	return os.RemoveAll(g.dir)
}
