package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/export"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/cmd/internal/worklog"
)

// reportedFiles is how many of a project's files are named; --json has all.
const reportedFiles = 8

func (a *app) reportWork(cmd *cobra.Command, scope scopeFlags, asMarkdown bool) error {
	if asMarkdown && a.json {
		return api.Usagef("choose one of --markdown and --json")
	}
	if scope.sinceText == "" && scope.untilText == "" && scope.session == "" {
		scope.sinceText = "7d"
	}
	report, err := api.Work.Call(cmd.Context(), a.client, scope.spendRequest(a.zoneName))
	if err != nil {
		return err
	}
	style := plainText
	if asMarkdown {
		style = markdownText
	}
	return present(a, report, func(s *show.Screen, report worklog.Report) { style.drawWork(s, &report) })
}

// A workStyle is how a report of work is marked up.
type workStyle struct {
	title, heading, item string
	// quote sets off recorded text.
	quote func(string) string
}

var (
	plainText    = workStyle{item: "  ", quote: show.Line}
	markdownText = workStyle{title: "# ", heading: "## ", item: "- ", quote: export.CodeSpan}
)

func (style workStyle) drawWork(s *show.Screen, report *worklog.Report) {
	s.Heading(style.title + "Work " + report.Period(s.Zone))
	s.Linef("")
	if len(report.Projects) == 0 {
		s.Linef("No work was recorded.")
		return
	}
	s.Linef("%s, %s at list prices.", show.Plural(len(report.Projects), "project"), costText(report.Total))
	for i := range report.Projects {
		p := &report.Projects[i]
		s.Linef("")
		s.Heading(style.heading + style.quote(p.Name) + ": " + p.Counts() + ", " + costText(p.Spend))
		style.list(s, "Tasks", style.tasks(p, s.Zone))
		style.list(s, "Commits", style.commits(p))
		style.list(s, "Files", style.files(p))
		style.list(s, "Gates", style.gates(p))
		style.list(s, "Refusals", style.refusals(p))
	}
}

func (style workStyle) list(s *show.Screen, title string, items []string) {
	if len(items) == 0 {
		return
	}
	s.Linef("\n%s:", title)
	for _, item := range items {
		s.Linef("%s%s", style.item, item)
	}
}

func (style workStyle) tasks(p *worklog.Project, zone *time.Location) (items []string) {
	for _, task := range p.Tasks {
		title := cmp.Or(task.Title, "session "+show.ShortID(task.Session))
		day := task.Started.Std().In(zone).Format(time.DateOnly)
		items = append(items, fmt.Sprintf("%s %s (%s, %s)", day, style.quote(title), task.Provider, costText(task.Spend)))
	}
	return items
}

func (style workStyle) commits(p *worklog.Project) (items []string) {
	for _, commit := range p.Commits {
		items = append(items, strings.TrimSpace(style.quote(commit.Hash)+" "+style.quote(commit.Subject)))
	}
	return items
}

func (style workStyle) files(p *worklog.Project) (items []string) {
	for _, file := range p.Files[:min(len(p.Files), reportedFiles)] {
		items = append(items, style.quote(file.Path)+" ("+show.Plural(file.Tasks, "task")+")")
	}
	if more := len(p.Files) - len(items); more > 0 {
		items = append(items, "and "+show.Count(more)+" more")
	}
	return items
}

func (style workStyle) gates(p *worklog.Project) (items []string) {
	for _, gate := range p.Gates {
		item := fmt.Sprintf("%s: %d passed, %d failed", style.quote(gate.Name), gate.Pass, gate.Fail)
		if gate.Config > 0 {
			item += fmt.Sprintf(", %d could not run", gate.Config)
		}
		if gate.Skipped > 0 {
			item += fmt.Sprintf(", %d skipped", gate.Skipped)
		}
		items = append(items, item)
	}
	return items
}

func (style workStyle) refusals(p *worklog.Project) (items []string) {
	for _, refusal := range p.Refusals {
		items = append(items, style.quote(refusal.Rule)+": "+show.Count(refusal.Count))
	}
	return items
}
