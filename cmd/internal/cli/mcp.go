package cli

import (
	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", GroupID: groupContinue, Short: "Serve handoff, presence, memory, results, capsules and spend to an agent",
		Long: "An MCP server on standard input and output. `harness setup` registers it with each client.\n" +
			"It can change no policy.",
		Example: "  claude mcp add harness -- harness mcp",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcp.Serve(cmd.Context(), a.client, currentVersion().Version, a.stdin, a.stdout)
		},
	}
}
