package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
)

// statusRows is how many sessions, and how many findings, fit the one screen.
const statusRows = 8

func (a *app) statusCommand() *cobra.Command {
	return a.withAt(&cobra.Command{
		Use: "status", GroupID: groupWatch, Short: "Sum up who is working, who is stuck and what today has cost",
		Example: "  harness status\n  harness status --at 2h",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.Status, api.StatusRequest{Zone: a.zoneName}, drawStatus)
		},
	})
}

func drawStatus(s *show.Screen, status api.Summary) {
	if status.Halted != "" {
		s.Heading("Nothing is being logged")
		s.Linef("%s\n", status.Halted)
	}
	place := status.Project
	if status.Branch != "" {
		place += " on " + status.Branch
	}
	place += ", posture " + status.Mode
	if status.Paused {
		place += ", paused"
	}
	today := costText(status.Today) + " for " + show.Plural(status.Today.Requests, "request") + " and " + show.Plural(status.Today.Tokens(), "token")
	if status.Today.Unpriced > 0 {
		today += ", " + show.Count(status.Today.Unpriced) + " of them unpriced"
	}
	s.Table(nil, [][]string{{"Here", place}, {"Today", today}, {"Log", show.Plural(status.Events, "event") + ", origin " + status.Origin}})

	s.Linef("")
	drawPresence(s, api.PresenceList{Sessions: firstRows(status.Sessions), Legend: status.Legend})
	if more := len(status.Sessions) - statusRows; more > 0 {
		s.Linef("`harness presence` lists %d more.", more)
	}
	if len(status.Findings) > 0 {
		s.Linef("")
		drawStagnation(s, api.StagnationList{Findings: firstRows(status.Findings), Legend: status.Legend})
	}
	if more := len(status.Findings) - statusRows; more > 0 {
		s.Linef("`harness stagnation` lists %d more.", more)
	}
}

func firstRows[T any](rows []T) []T { return slices.Clip(rows[:min(len(rows), statusRows)]) }
