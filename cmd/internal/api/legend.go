package api

import (
	"context"
	"fmt"
	"slices"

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
	var ids []string
	for _, project := range projects.Match(r.Views, text) {
		ids = append(ids, projects.IDs(r.Views, project.ID)...)
	}
	if ids == nil {
		return nil, fmt.Errorf("no project is called %q: give its name, its remote or its id, or . for this one", text)
	}
	return ids, nil
}

func outside(ids []string, project string) bool { return ids != nil && !slices.Contains(ids, project) }
