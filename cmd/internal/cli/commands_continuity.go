package cli

import "github.com/spf13/cobra"

func (a *app) continuityCommands() []*cobra.Command {
	return []*cobra.Command{
		a.sessionsCommand(), a.presenceCommand(), a.stagnationCommand(), a.handoffCommand(), a.capsuleCommand(), a.trustCommand(),
		a.memoryCommand(), a.resultCommand(), a.contentCommand(), a.mcpCommand(),
	}
}
