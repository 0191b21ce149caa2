package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/schema"
)

// Legend has what it takes to show a list to a person.
type Legend struct {
	Now schema.Time `json:"now"`
	// Projects gives the name of each project id in the list, and Hosts that of each other machine's origin.
	Projects map[string]string `json:"projects"`
	Hosts    map[string]string `json:"hosts,omitempty"`
}

func (r *Reading) legend() Legend {
	return Legend{Now: r.Now, Projects: map[string]string{}, Hosts: map[string]string{}}
}

func (l *Legend) add(r *Reading, origin, project string) {
	if _, known := l.Projects[project]; !known && project != "" {
		l.Projects[project] = projects.Name(r.Views, project)
	}
	if machine, ok := projects.GetOrigin(r.Views, origin); ok && origin != r.Origin {
		l.Hosts[origin] = machine.Host
	}
}

// narrowTo gives every id of the project that text names, "." being the caller's. Empty text gives none.
func (r *Reading) narrowTo(ctx context.Context, text string) ([]string, error) {
	switch text {
	case "":
		return nil, nil
	case ".":
		return projects.IDs(r.Views, r.Workspace(ctx).Project), nil
	}
	matches := projects.Match(r.Views, text)
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("no project is called %q: give its name, its remote or its id, or . for this one", text)
	case 1:
		return projects.IDs(r.Views, matches[0].ID), nil
	}
	var names []string
	for _, project := range matches {
		names = append(names, projects.Name(r.Views, project.ID))
	}
	slices.Sort(names)
	return nil, Usagef("several projects are called %q: give one of %s", text, strings.Join(names, ", "))
}

// nameOf is what people call a workspace's project, even before the log knows it.
func (r *Reading) nameOf(ws *observe.Workspace) string {
	if !projects.Known(r.Views, ws.Project) {
		return ws.Checkout.Name
	}
	return projects.Name(r.Views, ws.Project)
}

func outside(ids []string, project string) bool { return ids != nil && !slices.Contains(ids, project) }
