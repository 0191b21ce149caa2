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

// unsavedWork asks when the snapshot before an action failed, or when there was no daemon to take one.
func unsavedWork(c *Case) Opinion {
	saved, offline := c.Event.Facts.Saved, c.Views == nil
	if (saved == nil && !offline) || (saved != nil && saved.Complete) {
		return Opinion{}
	}
	where, cause := floor.Discarded(c.Event.Text.Shell, c.Event.Text.Site), "harness's daemon is not answering"
	if saved != nil {
		cause = saved.Cause
	} else if where == "" {
		return Opinion{}
	}
	if where != "" {
		where = " in " + floor.Quote(where)
	}
	return Opinion{
		Verdict: schema.Ask,
		Text: "This would discard work" + where + ", and it could not be saved first (" + cause + "), so `harness undo` could not " +
			"bring it back. Commit it, or move it aside, if any of it may be needed.",
	}
}
