package cli

import "github.com/spf13/cobra"

func (a *app) coreCommands() []*cobra.Command {
	return []*cobra.Command{a.replayCommand(), a.eventsCommand(), a.daemonCommand(), a.versionCommand()}
}
