package cli

import "github.com/spf13/cobra"

func (a *app) coreCommands() []*cobra.Command {
	return []*cobra.Command{
		a.statusCommand(), a.replayCommand(), a.eventsCommand(),
		a.backupCommand(), a.restoreCommand(), a.repairCommand(), a.forgetCommand(), a.daemonCommand(), a.versionCommand(),
	}
}
