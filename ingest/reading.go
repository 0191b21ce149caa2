package ingest

import (
	"context"
	"errors"
	"log/slog"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// foreignBatch is how many of another origin's events are folded before hooks get their turn.
const foreignBatch = 256

// Read gives read a snapshot of the views that holds every event logged so far.
// If the views prove damaged, they are rebuilt and read runs again.
func (p *Pipeline) Read(ctx context.Context, read func(projections.Reader) error) error {
	return p.ReadSnapshot(ctx, func(s *projections.Snapshot) error { return read(s) })
}

// ReadSnapshot is Read for a caller that needs the snapshot's marks or digest.
func (p *Pipeline) ReadSnapshot(ctx context.Context, read func(*projections.Snapshot) error) error {
	if err := p.foldOtherOrigins(ctx); err != nil {
		slog.Error("another origin's events could not be folded", "cause", err)
	}
	err := p.readOnce(read)
	if !errors.Is(err, projections.ErrDamaged) {
		return err
	}
	slog.Error("rebuilding the views", "cause", err)
	if err := p.Rebuild(ctx); err != nil {
		return err
	}
	return p.readOnce(read)
}

func (p *Pipeline) readOnce(read func(*projections.Snapshot) error) (err error) {
	p.lockSettled()
	views := p.views
	var snapshot *projections.Snapshot
	if errors.Is(p.halted, errClosed) {
		err = errClosed
	} else if snapshot, err = views.snapshot(); err == nil {
		views.readers.Add(1)
	}
	p.writing.Unlock()
	if err != nil {
		return err
	}
	defer views.readers.Done()
	defer func() {
		if failure := snapshot.Close(); failure != nil {
			err = failure
		}
	}()
	return read(snapshot)
}

// Peek reads the live views on the writer, which is far cheaper than Read and
// holds up every hook. It is for a few Gets, and read must keep nothing that it could change.
// The views may hold events that are still on their way to disk.
func (p *Pipeline) Peek(read func(projections.Reader)) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.halted != nil {
		return p.halted
	}
	read(p.views.store)
	return p.views.store.Err()
}

func (p *Pipeline) followOtherOrigins() {
	for {
		changed := p.log.Changed()
		if err := p.foldOtherOrigins(p.lifetime); err != nil && p.lifetime.Err() == nil {
			slog.Error("another origin's events could not be folded", "cause", err)
		}
		select {
		case <-changed:
		case <-p.lifetime.Done():
			return
		}
	}
}

func (p *Pipeline) foldOtherOrigins(ctx context.Context) error {
	var failures error
	for _, mark := range p.log.Marks() {
		if mark.Origin != p.log.Origin() {
			failures = errors.Join(failures, p.foldOrigin(ctx, mark))
		}
	}
	return failures
}

// foldOrigin reads off the writer, and takes it only to fold.
func (p *Pipeline) foldOrigin(ctx context.Context, to schema.Mark) error {
	p.writing.Lock()
	views, halted := p.views, p.halted
	from := views.store.Position(to.Origin) + 1
	p.writing.Unlock()
	if halted != nil || from > to.Position {
		return nil
	}

	var batch []*schema.Event
	for e, err := range p.log.Read(ctx, to.Origin, from, to.Position) {
		if err != nil {
			p.foldForeign(views, batch)
			return err
		}
		if batch = append(batch, e); len(batch) == foreignBatch {
			p.foldForeign(views, batch)
			batch = batch[:0]
		}
	}
	p.foldForeign(views, batch)
	return nil
}

func (p *Pipeline) foldForeign(views *generation, batch []*schema.Event) {
	p.lockSettled()
	defer p.writing.Unlock()
	// Views rebuilt meanwhile have caught up by themselves.
	if p.views != views || p.halted != nil {
		return
	}
	for _, e := range batch {
		views.store.Apply(e)
	}
	p.planUpkeep(p.staged.Seq)
	p.doUpkeep()
}
