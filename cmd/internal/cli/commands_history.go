package cli

import "github.com/spf13/cobra"

func (a *app) historyCommands() []*cobra.Command {
	return []*cobra.Command{a.importCommand(), a.spendCommand(), a.pricesCommand(), a.statuslineCommand(), a.ingestCommand()}
}
