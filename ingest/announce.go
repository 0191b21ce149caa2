package ingest

import (
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/schema"
)

// announce logs a draft's worktree when it is new, and an alias when its project's identity has changed.
func (p *Pipeline) announce(g *group, d *Draft) {
	e := d.Event
	if d.place.Root == "" {
		return
	}
	known, found := projects.GetWorktree(p.views.store, e.Worktree)
	if found && !d.place.Repository && d.place.Checkout.Basis == schema.BasisPath {
		// The repository is gone, and its history is still that project's.
		e.Project = known.Project
	}
	if found && known.Project == e.Project {
		return
	}
	describe := func(kind schema.Kind, checkout schema.Checkout) {
		about := &schema.Event{Header: schema.Header{Kind: kind, Source: schema.SourceHarness, Project: e.Project, Worktree: e.Worktree}}
		about.Facts.Checkout, about.Text.File = &checkout, d.place.Root
		redactEvent(p.secrets, about)
		p.add(g, about)
	}
	describe(schema.ProjectSeen, d.place.Checkout)
	// With another root commit, another repository has been put in the same directory.
	if found && (known.RootCommit == "" || known.RootCommit == d.place.Checkout.RootCommit) {
		alias := d.place.Checkout
		alias.Was = known.Project
		describe(schema.ProjectAlias, alias)
	}
}
