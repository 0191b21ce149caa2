package cli

import "github.com/spf13/cobra"

func (a *app) policyCommands() []*cobra.Command {
	return []*cobra.Command{
		a.initCommand(), a.policyCommand(), a.modeCommand(), a.grindCommand(), a.pauseCommand(), a.resumeCommand(),
		a.auditCommand(), a.attestCommand(),
	}
}
