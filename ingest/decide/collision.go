package decide

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/schema"
)

const editCollision = "edit-collision"

func collision(c *Case) Opinion {
	if !c.usesTool(schema.ToolWrite) {
		return Opinion{}
	}
	var held []string
	var notes []schema.Note
	for _, file := range c.Event.Facts.Tool.Files {
		for _, holder := range presence.Neighbours(c.Views, c.Event, file.Path) {
			if c.insists(holder, file.Path) {
				continue
			}
			ago := strconv.Itoa(int(c.Event.Recorded.Sub(holder.At) / time.Minute))
			held = append(held, floor.Quote(file.Path)+" ("+sessionLabel(holder.Provider, holder.Name)+", "+ago+" min ago)")
			notes = append(notes, schema.Note{Rule: editCollision, Name: guards.CollidedNote, Value: guards.Collision(holder.Session, file.Path)})
		}
	}
	if held == nil {
		return Opinion{}
	}
	text := "Another live session has just written " + someOf(held) + ", and this write could undo its work."
	return Opinion{
		Verdict: schema.Ask, Text: text, Notes: notes,
		Degraded: text + " Work on something else, or read the file again and retry: a second attempt passes, and that session is told.",
	}
}

// insists reports whether a session that was held back for a claim may now write.
// Where the operator was asked, only a write that then happened shows their consent.
func (c *Case) insists(holder presence.Holder, path string) bool {
	e := c.Event
	if !guards.Warned(c.Views, e, holder.Session, path) {
		return false
	}
	return e.Facts.Hook == nil || !e.Facts.Hook.Can.Has(schema.CanAsk) ||
		slices.ContainsFunc(presence.Holders(c.Views, e.Project, path, e.Recorded), func(h presence.Holder) bool { return h.Session == e.Session })
}

func overwritten(c *Case) Opinion {
	var writes []string
	for _, write := range guards.Overwrites(c.Views, c.Event) {
		writes = append(writes, floor.Quote(write.Path)+" ("+sessionLabel(write.Provider, write.Session)+")")
	}
	if writes == nil {
		return Opinion{}
	}
	return Opinion{
		Verdict: schema.Context,
		Text:    "harness: another session has written to what you were editing: " + strings.Join(writes, ", ") + ". Read it again before you go on.",
		Notes:   []schema.Note{{Rule: editCollision, Name: guards.OverwritesToldNote}},
	}
}

func sessionLabel(provider schema.Provider, name string) string {
	return string(provider) + " session " + schema.OneLine(name, 40)
}
