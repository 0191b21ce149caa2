package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
)

func (a *app) presenceCommand() *cobra.Command {
	var request api.PresenceRequest
	cmd := &cobra.Command{
		Use: "presence", GroupID: groupWatch, Short: "Show who is at work now, and on which files",
		Example: "  harness presence\n  harness presence --project . --at 1h",
		RunE:    func(cmd *cobra.Command, _ []string) error { return ask(cmd, a, api.Presence, request, drawPresence) },
	}
	cmd.Flags().StringVar(&request.Project, "project", "", projectFlagHelp)
	return a.withAt(cmd)
}

func drawPresence(s *show.Screen, list api.PresenceList) {
	if len(list.Sessions) == 0 {
		s.Linef("No session is live. `harness sessions` lists past ones.")
		return
	}
	var rows [][]string
	names := map[string]string{}
	for _, session := range list.Sessions {
		var paths []string
		for _, claim := range slices.Backward(session.Claims) {
			paths = append(paths, claim.Path)
		}
		names[session.ID] = show.ShortID(cmp.Or(session.Name, session.ID))
		rows = append(rows, []string{
			names[session.ID], string(session.Provider), placeLabel(&list.Legend, session.Origin, session.Project), session.Branch,
			string(session.State), show.Ago(list.Now.Sub(session.Seen)), strings.Join(paths, ", "),
		})
	}
	s.Table([]string{"=SESSION", "PROVIDER", "PROJECT", "BRANCH", "STATE", ">SEEN", "CLAIMS"}, rows)
	for _, collision := range list.Collisions {
		var who []string
		for _, id := range collision.Sessions {
			who = append(who, names[id])
		}
		s.Linef("Collision on %s: %s", show.Line(collision.Path), show.Line(strings.Join(who, ", ")))
	}
}
