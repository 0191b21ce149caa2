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

// unsavedWork asks when the snapshot before an action failed. Offline, the hook's own process has taken it.
func unsavedWork(c *Case) Opinion {
	saved := c.Event.Facts.Saved
	if saved == nil || saved.Complete {
		return Opinion{}
	}
	where := floor.Discarded(c.Event.Text.Shell, c.Event.Text.Site)
	if where != "" {
		where = " in " + floor.Quote(where)
	}
	return Opinion{
		Verdict: schema.Ask,
		Text: "This would discard work" + where + ", and it could not be saved first (" + saved.Cause + "), so `harness undo` could not " +
			"bring it back. Commit it, or move it aside, if any of it may be needed.",
	}
}

func openShell(c *Case) Opinion {
	if seen := c.Event.Facts.Guard; seen == nil || !seen.OpenShell {
		return Opinion{}
	}
	text := "This starts a shell that waits for input, and harness cannot see what is typed into it. Run each command by itself."
	return Opinion{Verdict: schema.Ask, Text: text, Degraded: text}
}
