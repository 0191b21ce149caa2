package cli

import (
	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "trust", GroupID: groupContinue, Short: "Say whose capsules, handoffs and memories this machine accepts",
		Example: "  harness trust list\n  harness trust add ed25519:3b6a… --name laptop\n  harness trust add --operator dev",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "Print this machine's public key, and what it trusts",
		RunE: func(cmd *cobra.Command, _ []string) error { return ask(cmd, a, api.Trust, api.None{}, drawTrust) },
	}, a.trustChangeCommand(false), a.trustChangeCommand(true))
	return cmd
}

func drawTrust(s *show.Screen, list api.TrustList) {
	s.Linef("This machine signs with %s\n", list.Key)
	if len(list.Trusted) == 0 {
		s.Linef("It trusts no other. `harness trust add KEY` accepts another machine's capsules.")
		return
	}
	var rows [][]string
	for _, row := range list.Trusted {
		rows = append(rows, []string{row.Kind, row.Label, row.Source, row.Fingerprint, row.Value})
	}
	s.Table([]string{"KIND", "NAME", "SOURCE", "=FINGERPRINT", "VALUE"}, rows)
}

func (a *app) trustChangeCommand(remove bool) *cobra.Command {
	request := api.TrustRequest{Remove: remove}
	done := "No longer trusted"
	cmd := &cobra.Command{
		Use: "remove [KEY|NAME|FINGERPRINT]", Short: "Take a grant of trust back", Args: atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given := len(args) + min(len(request.Operator), 1) + min(len(request.Handoff), 1)
			if given != 1 {
				return api.Usagef("give one of a key, --operator and --handoff")
			}
			if len(args) == 1 {
				request.Key = args[0]
			}
			return ask(cmd, a, api.TrustChange, request, func(s *show.Screen, row api.TrustRow) {
				s.Linef("%s: the %s %s", done, row.Kind, show.Line(row.Value))
			})
		},
	}
	cmd.Flags().StringVar(&request.Operator, "operator", "", "the handoffs and memories of the operator with this `NAME`")
	cmd.Flags().StringVar(&request.Handoff, "handoff", "", "the handoff of the session with this `ID`")
	if !remove {
		cmd.Use = "add [KEY]"
		cmd.Short = "Accept a key's capsules, or what another operator's sessions wrote"
		done = "Trusted"
		cmd.Flags().StringVar(&request.Label, "name", "", "a `NAME` to know the key by")
	}
	return cmd
}
