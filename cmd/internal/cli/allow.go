package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema"
)

func (a *app) allowCommand() *cobra.Command {
	var request api.AllowRequest
	var yes, list bool
	cmd := &cobra.Command{
		Use: "allow ID", GroupID: groupSteer, Short: "Let a refused action through, once or always",
		Long: "Let the action of a refused event through the next time an agent tries it, within an hour.\n" +
			"It must be the same command in the same directory, or the same tool on the same files.\n" +
			"A file that was asked about stays approved for that session. --always is for questions, and never lifts a denial.",
		Example: "  harness why\n  harness allow 412\n  harness allow 412 --always\n  harness allow --list",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case request.Always && request.Revoke, list && (request.Always || request.Revoke):
				return api.Usagef("give only one of --always, --revoke and --list")
			case list:
				return atMost(0)(cmd, args)
			}
			return exactly(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if list {
				return ask(cmd, a, api.Exceptions, api.None{}, drawExceptions)
			}
			if err := a.needOperator(yes || request.Revoke); err != nil {
				return err
			}
			request.ID = args[0]
			return ask(cmd, a, api.Allow, request, func(s *show.Screen, allowed api.Allowed) { drawAllowed(s, request, allowed) })
		},
	}
	cmd.Flags().BoolVar(&request.Always, "always", false, "never ask about this action again")
	cmd.Flags().BoolVar(&request.Revoke, "revoke", false, "take back what was allowed for this decision")
	cmd.Flags().BoolVar(&list, "list", false, "list the exceptions that --always has made")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead without a terminal, outside an agent's session")
	return cmd
}

func drawAllowed(s *show.Screen, request api.AllowRequest, allowed api.Allowed) {
	action := cmp.Or(schema.OneLine(allowed.Action, 200), "the action of event "+allowed.ID)
	sessions := "that session"
	switch {
	case request.Revoke:
		s.Linef("No longer allowed: %s", action)
		return
	case request.Always:
		sessions = "every session"
		s.Linef("Allowed from now on: %s", action)
		s.Linef("`harness allow %s --revoke` takes that back.", allowed.ID)
	default:
		s.Linef("Allowed once, within the next hour: %s", action)
	}
	if allowed.File {
		s.Linef("The file stays approved in %s, for reading and editing.", sessions)
	}
	s.Linef("Tell the agent to try again.")
}

func drawExceptions(s *show.Screen, list api.Decisions) {
	if len(list.Decisions) == 0 {
		s.Linef("`harness allow --always` has made no exception. `harness policy show` has those of the policy.")
		return
	}
	var rows [][]string
	for _, d := range list.Decisions {
		rows = append(rows, []string{d.ID, d.Rule, show.Line(d.Dir), schema.OneLine(d.Action, 80)})
	}
	s.Table([]string{">ID", "=RULE", "IN", "ACTION"}, rows)
	s.Linef("\n`harness allow ID --revoke` takes one back.")
}
