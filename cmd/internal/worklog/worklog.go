// Package worklog reports a period's work by project, for a person to send to their team.
package worklog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
)

// Report is one operator's work in a period.
type Report struct {
	// Since is zero for a period with no beginning. Until is the first moment after it.
	Since schema.Time `json:"since"`
	Until schema.Time `json:"until"`
	// Projects are dearest first.
	Projects []Project `json:"projects"`
	Total    spend.Sum `json:"total"`
}

// Project is the work in one project. Its lists are in order of time, and Files in order of how many tasks changed each.
type Project struct {
	ID      string          `json:"id"`
	Name    string          `json:"project"`
	Tasks   []Task          `json:"tasks"`
	Commits []schema.Commit `json:"commits"`
	Files   []File          `json:"files"`
	Spend   spend.Sum       `json:"spend"`
	turns.Tally
}

// Task is what one session did in the period.
type Task struct {
	// Session is the provider's id.
	Session  string          `json:"session"`
	Provider schema.Provider `json:"provider"`
	// Title is the start of the session's first prompt. It is empty if that was not recorded, or was erased.
	Title   string      `json:"title"`
	Branch  string      `json:"branch,omitempty"`
	Started schema.Time `json:"started"`
	Commits int         `json:"commits"`
	Files   int         `json:"files"`
	Spend   spend.Sum   `json:"spend"`
}

// File is a file of the project, and how many tasks changed it.
type File struct {
	Path  string `json:"path"`
	Tasks int    `json:"tasks"`
}

// NewProject begins a project with no work in it.
func NewProject(id, name string) *Project {
	return &Project{ID: id, Name: name, Tasks: []Task{}, Commits: []schema.Commit{}, Files: []File{}, Tally: turns.Sum()}
}

// Add takes in a task with what it made. Add tasks oldest first.
func (p *Project) Add(task Task, commits []schema.Commit, files []string, tally turns.Tally) {
	// A file outside the worktree, such as an agent's plan, is no work on the project, and its path is private.
	files = slices.DeleteFunc(files, isAbsolute)
	task.Commits, task.Files = len(commits), len(files)
	p.Tasks, p.Tally = append(p.Tasks, task), turns.Sum(p.Tally, tally)
	for _, commit := range commits {
		if commit.Hash == "" || !slices.Contains(p.Commits, commit) {
			p.Commits = append(p.Commits, commit)
		}
	}
	for _, path := range files {
		if at := slices.IndexFunc(p.Files, func(f File) bool { return f.Path == path }); at >= 0 {
			p.Files[at].Tasks++
		} else {
			p.Files = append(p.Files, File{path, 1})
		}
	}
	slices.SortFunc(p.Files, func(a, b File) int { return cmp.Or(cmp.Compare(b.Tasks, a.Tasks), cmp.Compare(a.Path, b.Path)) })
}

// isAbsolute knows the paths of every system, since a session may have run on another.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) || strings.Index(path, ":") == 1
}

// Period names the report's first and last day.
func (r *Report) Period(zone *time.Location) string {
	last := (r.Until - 1).Std().In(zone).Format(time.DateOnly)
	if r.Since == 0 {
		return "up to " + last
	}
	return "from " + r.Since.Std().In(zone).Format(time.DateOnly) + " to " + last
}

// Counts sums up a project's work in a few words.
func (p *Project) Counts() string {
	return show.Plural(len(p.Tasks), "task") + ", " + show.Plural(len(p.Commits), "commit") + ", " + show.Plural(len(p.Files), "file")
}
