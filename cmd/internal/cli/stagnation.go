package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
)

func (a *app) stagnationCommand() *cobra.Command {
	var request api.StagnationRequest
	cmd := &cobra.Command{
		Use: "stagnation", GroupID: groupWatch, Short: "Show the sessions that are going round in circles",
		Example: "  harness stagnation\n  harness stagnation --project . --old",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.Stagnation, request, drawStagnation)
		},
	}
	cmd.Flags().StringVar(&request.Project, "project", "", projectFlagHelp)
	cmd.Flags().BoolVar(&request.Old, "old", false, "include findings of sessions that have ended or moved on")
	return a.withAt(cmd)
}

func drawStagnation(s *show.Screen, list api.StagnationList) {
	if len(list.Findings) == 0 {
		s.Linef("No session is stuck.")
		return
	}
	var rows [][]string
	for _, f := range list.Findings {
		rows = append(rows, []string{
			show.ShortID(cmp.Or(f.Name, f.ID)), string(f.Provider), placeLabel(&list.Legend, f.Origin, f.Project), string(f.Kind),
			show.Ago(list.Now.Sub(f.Last)), f.String(),
		})
	}
	s.Table([]string{"=SESSION", "PROVIDER", "PROJECT", "KIND", ">LAST", "FINDING"}, rows)
}
