package cli

import "github.com/spf13/cobra"

func (a *app) dashboardCommands() []*cobra.Command {
	return []*cobra.Command{a.uiCommand(), a.searchCommand(), a.exportCommand()}
}
