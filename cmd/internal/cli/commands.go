package cli

import "github.com/spf13/cobra"

// The groups of commands in the help.
const (
	groupStart    = "start"
	groupWatch    = "watch"
	groupSteer    = "steer"
	groupContinue = "continue"
	groupAudit    = "audit"
	groupShare    = "share"
	groupMaintain = "maintain"
)

var groups = []*cobra.Group{
	{ID: groupStart, Title: "Get started:"},
	{ID: groupWatch, Title: "See what agents do and cost:"},
	{ID: groupSteer, Title: "Guard and steer them:"},
	{ID: groupContinue, Title: "Run agents and pass work on:"},
	{ID: groupAudit, Title: "Audit:"},
	{ID: groupShare, Title: "Subscribe and sync:"},
	{ID: groupMaintain, Title: "Maintain:"},
}

// commands lists the commands group by group, in the order of the help.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.setupCommand(), a.doctorCommand(), a.importCommand(), a.initCommand(),

		a.statusCommand(), a.uiCommand(), a.sessionsCommand(), a.presenceCommand(), a.stagnationCommand(),
		a.searchCommand(), a.diffCommand(), a.blameCommand(), a.spendCommand(), a.usageCommand(), a.pricesCommand(), a.statuslineCommand(),

		a.undoCommand(), a.whyCommand(), a.checkCommand(), a.allowCommand(), a.policyCommand(), a.modeCommand(), a.grindCommand(),
		a.pauseCommand(), a.resumeCommand(), a.gateCommand(), a.reportCommand(), a.lessonsCommand(), a.budgetCommand(),

		a.runCommand(), a.runsCommand(), a.keysCommand(), a.ingestCommand(),
		a.handoffCommand(), a.capsuleCommand(), a.trustCommand(), a.memoryCommand(), a.resultCommand(), a.mcpCommand(),

		a.replayCommand(), a.auditCommand(), a.attestCommand(),

		a.eventsCommand(), a.exportCommand(), a.emitCommand(), a.subscribersCommand(), a.schemaCommand(),
		a.syncCommand(), a.hubCommand(),

		a.backupCommand(), a.restoreCommand(), a.repairCommand(), a.forgetCommand(), a.contentCommand(),
		a.daemonCommand(), a.uninstallCommand(), a.versionCommand(),

		a.keeperCommand(),
	}
}
