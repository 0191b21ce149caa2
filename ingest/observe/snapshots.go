package observe

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/ingest/snapshot/discard"
	"github.com/harness/harness/projections/steps"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

const (
	// MaxChangedFiles bounds Facts.Changed.
	MaxChangedFiles = 50
	// rememberedCalls bounds the memory of commands that have not ended, which is simply emptied when full.
	rememberedCalls = 256
)

// Snapshots takes the snapshots that hooks call for. It is safe for concurrent use.
type Snapshots struct {
	Store *snapshot.Store

	mu sync.Mutex
	// before holds what was saved ahead of each running command, so that the same files can be looked at after it.
	before map[string]*snapshot.Result
}

// NewSnapshots gives the snapshots of a harness home.
func NewSnapshots(home string) *Snapshots {
	return &Snapshots{Store: snapshot.NewStore(home), before: map[string]*snapshot.Result{}}
}

// Take saves what a hook calls for, and adds the facts to its event. It returns nil for most hooks, which call for nothing.
//
// It is no Observer, because a hook that needs gates is observed twice, and only the second look counts.
func (s *Snapshots) Take(ctx context.Context, o *Observation, patience time.Duration) *snapshot.Result {
	e := o.Event
	if !o.Live() || e.Session == "" || o.Workspace.Root == "" {
		return nil
	}
	role := steps.RoleOf(e)
	request, before := s.requestFor(o, role)
	if !request.Whole && len(request.Targets)+len(request.Files)+len(request.Refs) == 0 {
		return nil
	}
	request.Root, request.Dry = filepath.ToSlash(o.Workspace.Root), !o.Policy.Record.Content
	request.TrackedOnly = o.Workspace.Root == RealPath(o.Env("HOME"))
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	taken := s.Store.Take(ctx, &request)

	if taken.ID != "" || taken.Cause != "" {
		e.Facts.Snapshot = &schema.Snapshot{ID: taken.ID, Whole: taken.Whole && taken.ID != "", Cause: taken.Cause}
	}
	switch role {
	case steps.Look, steps.TurnEnd:
		if taken.Whole {
			e.Facts.Uncommitted = o.Workspace.uncommitted(taken.Status)
		}
	case steps.CommandBegin:
		s.remember(e, taken)
		e.Facts.Saved = savedOf(taken, request.Dry)
	case steps.WriteBegin:
		// With snapshots switched off, an edit is still only an edit.
		if !request.Dry {
			e.Facts.Saved = savedOf(taken, false)
		}
	case steps.CommandEnd:
		e.Facts.Changed = changedBetween(before, taken, request.Root)
	}
	return taken
}

func savedOf(taken *snapshot.Result, off bool) *schema.Saved {
	switch {
	case !taken.AtStake:
		return nil
	case off:
		return &schema.Saved{Cause: schema.UnsavedOff}
	}
	return &schema.Saved{Complete: taken.Lost == "", Cause: taken.Lost}
}

// requestFor also returns, at the end of a command, what was saved before it.
func (s *Snapshots) requestFor(o *Observation, role steps.Role) (request snapshot.Request, before *snapshot.Result) {
	switch role {
	case steps.Look, steps.TurnEnd:
		request.Whole = o.Workspace.IsRepository()
	case steps.WriteBegin, steps.WriteEnd:
		for _, name := range o.Paths {
			target := discard.Target{Path: filepath.ToSlash(name), Through: true, Within: discard.Everything}
			request.Targets = append(request.Targets, o.resolve(target)...)
		}
		request.New, request.Hurried = role == steps.WriteEnd, true
		if request.New {
			request.Reported = o.reported
		}
	case steps.CommandBegin:
		request.Targets, request.Refs, request.MovesIn = o.discards()
		request.Hurried = !slices.ContainsFunc(request.Targets, func(t discard.Target) bool { return !t.Kept })
	case steps.CommandEnd:
		before, request.Hurried = s.recall(o.Event), true
		if before == nil {
			// The command began under another process, or unannounced.
			request.Targets, _, _ = o.discards()
			break
		}
		request.Whole = before.Whole
		for _, file := range before.Files {
			if !before.Whole || file.Ignored || !snapshot.Under(file.Path, filepath.ToSlash(o.Workspace.Root)) {
				request.Files = append(request.Files, file.Path)
			}
		}
	}
	return request, before
}

// discards says what a command is about to change in the project, and whether it moves something in from outside.
func (o *Observation) discards() (targets []discard.Target, refs []discard.Ref, movesIn bool) {
	if o.Event.Text.Shell == nil {
		return nil, nil, false
	}
	effects := discard.Of(o.Event.Text.Shell)
	if effects.None() {
		return nil, nil, false
	}
	if command := o.Event.Text.Command; o.Secrets.Stored(command) != command {
		// The event's script is masked, and a mask may cover part of a path.
		effects = discard.Of(parseCommand(o, siteOf(o)))
	}
	for _, target := range effects.Targets {
		inside := o.resolve(target)
		targets = append(targets, inside...)
		movesIn = movesIn || (target.Moved && len(inside) == 0)
	}
	for _, ref := range effects.Refs {
		if ref.Dir = realSlashed(ref.Dir); o.Workspace.holds(ref.Dir) {
			refs = append(refs, ref)
		}
	}
	return targets, refs, movesIn
}

// resolve turns a target into real paths, and keeps those in the project.
func (o *Observation) resolve(target discard.Target) (inside []discard.Target) {
	var names []string
	switch {
	case target.Glob && strings.Contains(target.Path, "**"):
		base, pattern, _ := strings.Cut(target.Path, "**")
		names = []string{realSlashed(base) + "/**" + pattern}
	case target.Glob:
		// The shell takes a pattern that is faulty or matches nothing as a name, such as app/[id].
		if names, _ = filepath.Glob(filepath.FromSlash(target.Path)); len(names) == 0 {
			names = []string{target.Path}
		}
		target.Glob = false
	default:
		names = []string{target.Path}
	}
	for _, name := range names {
		name = filepath.ToSlash(name)
		real := []string{name}
		switch {
		case target.Top:
			real[0] = snapshot.RootOf(realSlashed(name))
		case target.Through || target.Within != 0 && name == filepath.ToSlash(o.Dir):
			// Some programs write through a link, and some replace it.
			real = slices.Compact([]string{realSlashed(name), path.Join(realSlashed(path.Dir(name)), path.Base(name))})
		case !target.Glob:
			real[0] = path.Join(realSlashed(path.Dir(name)), path.Base(name))
		}
		for _, target.Path = range real {
			if o.Workspace.holds(target.Path) {
				inside = append(inside, target)
			}
		}
	}
	return inside
}

func realSlashed(name string) string { return filepath.ToSlash(RealPath(filepath.FromSlash(name))) }

// holds reports whether a real path lies in the workspace, or in another worktree of its repository.
func (w *Workspace) holds(name string) bool {
	if snapshot.Under(name, filepath.ToSlash(w.Root)) {
		return true
	}
	if w.repository == nil || !shell.IsAbs(name) {
		return false
	}
	root, gitDir := findWorktree(filepath.FromSlash(name))
	return root != "" && RealPath(openRepository(root, gitDir).commonDir) == RealPath(w.repository.commonDir)
}

func callKey(e *schema.Event) string { return e.Session + e.Worktree + steps.Asked(e.Facts.Tool) }

func (s *Snapshots) remember(e *schema.Event, taken *snapshot.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.before) >= rememberedCalls {
		clear(s.before)
	}
	s.before[callKey(e)] = taken
}

func (s *Snapshots) recall(e *schema.Event) *snapshot.Result {
	key := callKey(e)
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.before[key]
	delete(s.before, key)
	return taken
}

// changedBetween lists the files that a command named and changed. The end of the turn finds the rest.
func changedBetween(before, after *snapshot.Result, root string) (changed []string) {
	if before == nil || before.Whole {
		return nil
	}
	for _, was := range before.Files {
		now, listed := after.Listed(was.Path)
		if listed && !now.Same(was) && snapshot.Under(was.Path, root) && path.Ext(was.Path) != ".log" && len(changed) < MaxChangedFiles {
			changed = append(changed, snapshot.Relative(was.Path, root))
		}
	}
	return changed
}
