package ingest

import (
	"context"
	"slices"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// assignProject decides which project a draft belongs to. It returns the events that describe its worktree, if the log lacks them.
func assignProject(in *intake.Intake, views projections.Reader, d *intake.Draft) []*schema.Event {
	e := d.Event
	if d.Place.Root == "" {
		return nil
	}
	var events []*schema.Event
	e.Project, events = describePlace(views, e.Origin, e.Project, d.Place)
	for _, about := range events {
		in.Redact(about)
	}
	// A command such as `harness memory add` is about the directory that it is given in, whoever gives it.
	if e.Session == "" || e.Source == schema.SourceOperator || e.Source == schema.SourceAgent {
		return events
	}
	project, worktree := sessions.Began(views, e.Origin, e.Session)
	if project == "" || project == e.Project || worktree == e.Worktree {
		return events
	}
	renamed := slices.ContainsFunc(events, func(about *schema.Event) bool { return about.Facts.Checkout.Was == project })
	if !renamed && projects.Canonical(views, project) != projects.Canonical(views, e.Project) {
		e.Project, e.Facts.Visited = project, e.Project
	}
	return events
}

// describePlace returns the project of a place that was observed to be of the given one. With it come the
// events that describe the place when it is new, and an alias for each id that its project had before.
func describePlace(views projections.Reader, origin, project string, place intake.Place) (string, []*schema.Event) {
	worktree := schema.WorktreeID(origin, place.Root)
	known, found := projects.GetWorktree(views, worktree)
	var events []*schema.Event
	// If the repository is gone, its history is still that project's.
	switch byPathAlone := !place.Repository && place.Checkout.Basis == schema.BasisPath; {
	case found && (byPathAlone || known.Project == project):
		return known.Project, nil
	case byPathAlone && place.Main != "":
		project, events = describePlace(views, origin, project, intake.Place{Root: place.Main, Checkout: place.Checkout})
	}
	describe := func(kind schema.Kind, was string) {
		about := &schema.Event{Header: schema.Header{Kind: kind, Source: schema.SourceHarness, Project: project, Worktree: worktree}}
		about.Facts.Checkout, about.Text.File = new(place.Checkout), place.Root
		about.Facts.Checkout.Was = was
		events = append(events, about)
	}
	describe(schema.ProjectSeen, "")
	// With another root commit, another repository has been put in the same directory.
	renamed := found && (known.RootCommit == "" || known.RootCommit == place.Checkout.RootCommit)
	if renamed {
		describe(schema.ProjectAlias, known.Project)
	}
	if place.AsWritten != "" && (!renamed || place.AsWritten != known.Project) {
		describe(schema.ProjectAlias, place.AsWritten)
	}
	return project, events
}

// WorkspaceFrom finds the worktree and project of a session that began in start and is now in dir.
func (p *Pipeline) WorkspaceFrom(ctx context.Context, start, dir string) *observe.Workspace {
	return p.intake.Workspaces.FindFrom(ctx, start, dir, "")
}

// NoticeProject logs the new identity of a directory's project, so that its history is found before any hook has come from there.
func (p *Pipeline) NoticeProject(ctx context.Context, dir string) error {
	ws, changed := p.Workspace(ctx, dir), false
	if !ws.IsRepository() {
		return nil
	}
	err := p.Peek(func(views projections.Reader) {
		if known, found := projects.GetWorktree(views, ws.Worktree); found {
			changed = known.Project != ws.Project
		} else {
			changed = ws.AsWritten != "" && projects.Known(views, ws.AsWritten)
		}
	})
	if err != nil || !changed {
		return err
	}
	d := p.intake.Prepare(ws, &schema.Event{Header: schema.Header{Kind: schema.ProjectSeen, Source: schema.SourceHarness}})
	d.PrerequisitesOnly = true
	_, err = p.Submit(ctx, d)
	return err
}
