package handoff

import (
	"cmp"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Refusal is an action that a rule denied.
type Refusal struct {
	Rule string `json:"rule"`
	// Program is the command's program, or the tool's name.
	Program string `json:"program"`
	// Action is the event's Guard.Action.
	Action string `json:"-"`
	schema.Quote
}

// allowances holds the event by which the operator last allowed an action, by origin and action.
var allowances = projections.NewTable[uint64](name, "allowed")

func foldAllowance(w *projections.Writer, e *schema.Event) {
	if allows := e.Facts.Allows; allows != nil {
		allowances.Put(w, projections.Key(e.Origin, allows.Action), e.Seq)
	}
}

func (rec *record) refused(e *schema.Event) {
	tool := e.Facts.Tool
	if tool == nil {
		return
	}
	action := e.Text.Command
	if action == "" && len(tool.Files) > 0 {
		action = tool.Name + " " + tool.Files[0].Path
	}
	refusal := Refusal{
		Rule:    e.Facts.Decision.Rule,
		Program: cmp.Or(tool.Program, tool.Name),
		Quote:   e.Quote(cmp.Or(action, tool.Name), commandChars),
	}
	if e.Facts.Guard != nil {
		refusal.Action = e.Facts.Guard.Action
	}
	rec.Refused = put(rec.Refused, refusal, maxRefusals, sameRefusal)
}

// dropAllowed forgets the refusals that the operator has since lifted.
func (s *Slice) dropAllowed(r projections.Reader) {
	s.Refused = slices.DeleteFunc(s.Refused, func(refusal Refusal) bool {
		allowedAt, _ := allowances.Get(r, projections.Key(s.Origin, refusal.Action))
		return allowedAt > refusal.From.Seq
	})
}

func sameRefusal(a, b Refusal) bool { return a.Text == b.Text }
