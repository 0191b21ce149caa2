package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/wire"
)

func (a *app) emitCommand() *cobra.Command {
	var custom intake.Custom
	cmd := &cobra.Command{
		Use: "emit KIND [JSON]", GroupID: groupShare, Short: "Log a script's own event, as custom.KIND",
		Long:    "Logs one JSON value, given as an argument or on stdin, in the current project. Secrets in it are masked.",
		Example: "  harness emit deploy '{\"env\":\"staging\"}'\n  ./report.sh | harness emit ci.result --key \"$BUILD_ID\"",
		Args:    between(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			custom.Kind = args[0]
			if custom.CheckKind() != nil {
				return api.Usagef("%v", custom.CheckKind())
			}
			if len(args) == 2 && args[1] != "-" {
				custom.Data = args[1]
			} else if len(args) == 2 || !show.IsTerminal(a.stdin) {
				if custom.Data, err = a.readStdinText(cmd.Context(), intake.MaxCustomBytes); err != nil {
					return fmt.Errorf("read the data: %w", err)
				}
			}
			custom.Data = cmp.Or(strings.TrimSpace(custom.Data), "{}")
			a.client.Socket = wire.AgentSocket
			return ask(cmd, a, api.Emit, custom, func(s *show.Screen, e api.Emitted) { s.Linef("%s", e.Ref) })
		},
	}
	cmd.Flags().StringVar(&custom.Key, "key", "", "log nothing if an event of this kind has had this `KEY`, so that a retry counts once")
	return cmd
}
