package decide

import (
	"fmt"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/projections/steps"
	"github.com/harness/harness/schema"
)

const (
	undoRule = "undo"
	// undoneFilesNamed keeps the message short.
	undoneFilesNamed = 10
)

func tellUndo(c *Case) Opinion {
	files, more := steps.Untold(c.Views, c.Event)
	if len(files)+more == 0 || c.Event.Facts.Agent != nil {
		return Opinion{}
	}
	var names []string
	for _, file := range files[:min(len(files), undoneFilesNamed)] {
		names = append(names, floor.Quote(file))
	}
	if more += len(files) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more files", more))
	}
	return Opinion{
		Verdict: schema.Context,
		Text: "harness: the operator ran `harness undo` on this session, which changed " + strings.Join(names, ", ") +
			". Read them again before you go on, and redo nothing unless asked.",
		Notes: []schema.Note{{Rule: undoRule, Name: steps.ToldNote}},
	}
}
