package cli

import "github.com/spf13/cobra"

func (a *app) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.setupCommand(), a.doctorCommand(), a.uninstallCommand()}
}
