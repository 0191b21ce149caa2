package cli

import "github.com/spf13/cobra"

func (a *app) runCommands() []*cobra.Command {
	return []*cobra.Command{a.runCommand(), a.runsCommand(), a.keysCommand(), a.budgetCommand(), keeperCommand()}
}
