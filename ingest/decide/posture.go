package decide

import (
	"slices"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
	"github.com/harness/harness/schema/shell"
)

func posture(c *Case) Opinion {
	line := "harness: posture is " + string(c.Policy.Mode) + ". "
	switch c.Policy.Mode {
	case policy.Paired:
		line += "Check in before large steps. " +
			"Commands that change files or use the network need consent."
	case policy.Focus:
		line += "Work on your own and settle ambiguity yourself. Raise only irreversible steps and dead ends."
	default:
		line += "Work on your own. Raise only irreversible steps, dead ends and ambiguity that decides the result."
	}
	lines := slices.Concat([]string{line}, c.Policy.MCPPrime, c.Policy.BootstrapExtra)
	return Opinion{Verdict: schema.Context, Text: strings.Join(lines, "\n")}
}

func pairedAsk(c *Case) Opinion {
	for _, command := range c.commands() {
		if effect := floor.Effect(&command); effect != "" {
			return Opinion{Verdict: schema.Ask, Text: "The posture is paired, and " + floor.Quote(command.String()) + " " + effect + "."}
		}
	}
	return Opinion{}
}

func (c *Case) commands() []shell.Command {
	if c.Event.Text.Shell == nil {
		return nil
	}
	return c.Event.Text.Shell.Commands
}
