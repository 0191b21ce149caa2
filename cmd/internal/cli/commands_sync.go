package cli

import "github.com/spf13/cobra"

func (a *app) syncCommands() []*cobra.Command {
	return []*cobra.Command{a.emitCommand(), a.subscribersCommand(), a.schemaCommand(), a.syncCommand(), a.hubCommand()}
}
