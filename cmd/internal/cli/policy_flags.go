package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// clearFlag is the word that hands a setting back to the files.
const clearFlag = "default"

const globalFlagUsage = "for every project that has no such flag of its own"

func (a *app) modeCommand() *cobra.Command {
	return a.switchCommand(&cobra.Command{
		Use: "mode [paired|solo|focus|default]", Short: "Show or set how much agents check in with you",
		Long: "paired  also asks before commands that overwrite, delete, change permissions or use the network\n" +
			"solo    has the agent raise only irreversible steps, dead ends and decisive ambiguity\n" +
			"focus   has it settle ambiguity by itself\n\n" +
			"The posture never changes what is verified. `default` goes back to what the files say.",
		Example:   "  harness mode paired\n  harness mode focus --global",
		ValidArgs: []string{string(policy.Paired), string(policy.Solo), string(policy.Focus), clearFlag},
	}, schema.FlagMode, func(s *show.Screen, report api.PolicyReport) {
		mode := report.Setting("mode")
		s.Linef("The posture here is %s (%s).", strings.Trim(string(mode.Value), `"`), mode.From)
	})
}

func (a *app) grindCommand() *cobra.Command {
	return a.switchCommand(&cobra.Command{
		Use: "grind [on|off|default]", Short: "Show or set whether lint and tests run when an agent stops",
		Long:      "Overrides grind.enabled. `default` goes back to what the files say.",
		Example:   "  harness grind on",
		ValidArgs: []string{schema.FlagOn, schema.FlagOff, clearFlag},
	}, schema.FlagGrind, drawGrind)
}

func drawGrind(s *show.Screen, report api.PolicyReport) {
	enabled := report.Setting("grind.enabled")
	if string(enabled.Value) != "true" {
		s.Linef("Grind is off here (%s). `harness grind on` switches it on.", enabled.From)
		return
	}
	s.Linef("Grind is on here (%s).", enabled.From)
	commands := 0
	for _, key := range []string{"grind.lintCommand", "grind.testCommand"} {
		if slices.Contains(report.Withheld, key) {
			commands++
			s.Linef("  %s waits for `harness policy accept`", key)
		} else if command := commandText(compactJSON(report.Setting(key).Value)); command != "" {
			commands++
			s.Linef("  %s runs %s", key, command)
		}
	}
	if commands == 0 {
		s.Linef("It has no command to run. `harness init` detects the project's.")
	}
	if report.Paused {
		s.Linef("It does not run until `harness resume`.")
	}
}

// switchCommand completes a command that sets a flag to its argument, and without one only shows it.
func (a *app) switchCommand(cmd *cobra.Command, name string, draw func(*show.Screen, api.PolicyReport)) *cobra.Command {
	request := api.FlagRequest{PolicyFlag: schema.PolicyFlag{Name: name}}
	cmd.GroupID, cmd.Args = groupSteer, atMost(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return ask(cmd, a, api.Policy, api.PolicyRequest{}, draw)
		case !slices.Contains(cmd.ValidArgs, args[0]):
			return api.Usagef("%q is not one of %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		case args[0] != clearFlag:
			request.Value = args[0]
		}
		return ask(cmd, a, api.SetFlag, request, draw)
	}
	cmd.Flags().BoolVar(&request.Global, "global", false, globalFlagUsage)
	return cmd
}

func (a *app) pauseCommand() *cobra.Command {
	request := api.FlagRequest{PolicyFlag: schema.PolicyFlag{Name: schema.FlagPause, Value: schema.FlagOn}}
	cmd := &cobra.Command{
		Use: "pause", GroupID: groupSteer, Short: "Skip the checks at an agent's stop, until `harness resume`",
		Long:    "Recording, the floor and the checks before actions go on.",
		Example: "  harness pause\n  harness pause --global",
		RunE:    func(cmd *cobra.Command, _ []string) error { return ask(cmd, a, api.SetFlag, request, drawPause) },
	}
	cmd.Flags().BoolVar(&request.Global, "global", false, globalFlagUsage)
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	request := api.FlagRequest{PolicyFlag: schema.PolicyFlag{Name: schema.FlagPause}}
	cmd := &cobra.Command{
		Use: "resume", GroupID: groupSteer, Short: "Check agents' stops again after `harness pause`",
		Example: "  harness resume\n  harness resume --global",
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Clearing the flag, unlike setting it off, leaves the project open to a later global pause.
			report, err := api.SetFlag.Call(cmd.Context(), a.client, request)
			if err != nil {
				return err
			}
			if report.Paused && !request.Global {
				request.Value = schema.FlagOff
				return ask(cmd, a, api.SetFlag, request, drawPause)
			}
			return present(a, report, drawPause)
		},
	}
	cmd.Flags().BoolVar(&request.Global, "global", false, globalFlagUsage)
	return cmd
}

func drawPause(s *show.Screen, report api.PolicyReport) {
	if report.Paused {
		s.Linef("Paused here: nothing is checked when an agent stops. The floor still holds. `harness resume` ends the pause.")
	} else {
		s.Linef("Not paused here: the policy's checks run when an agent stops.")
	}
}
