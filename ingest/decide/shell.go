package decide

import (
	"strconv"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/schema"
)

func stall(c *Case) Opinion {
	runs := guards.Repeats(c.Views, c.Event)
	if runs+1 < c.Policy.Shell.StallRepeatThreshold {
		return Opinion{}
	}
	return Opinion{
		Verdict: schema.Deny,
		Text: "This would be run " + strconv.Itoa(runs+1) + " in a row of the same command, with nothing edited in between. " +
			"Change something first, try another approach, or say what blocks you.",
	}
}

func catastrophic(c *Case) Opinion {
	for _, command := range c.commands() {
		if floor.ErasesDisk(&command) {
			text := floor.Quote(command.String()) + " would erase or repartition a disk, which cannot be undone."
			return Opinion{Verdict: schema.Ask, Text: text}
		}
	}
	return Opinion{}
}
