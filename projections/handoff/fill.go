package handoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// fill adds what the event says of the work, and reports whether it was work. Starting and ending are not.
func (rec *record) fill(e *schema.Event) (worked bool) {
	main := e.Facts.Agent == nil
	switch {
	case e.Kind == schema.SessionStart || e.Kind == schema.SessionEnd:
		if main {
			rec.Ended = e.Kind == schema.SessionEnd
		}
		return false
	case e.Kind == schema.HandoffSet:
		rec.set(e)
	case e.Facts.Decision.Sent() == schema.Deny:
		rec.refused(e)
	case e.Facts.Tool != nil && e.Kind.AfterAction():
		rec.toolResult(e)
	case main:
		rec.converse(e)
	}
	if plan := e.Text.Plan; plan != nil && main && e.Kind != schema.ToolFailure && !e.Kind.BeforeAction() {
		rec.plan(e, plan)
	}
	if e.Kind == schema.PromptSubmit || e.Kind == schema.HandoffSet {
		if rec.Spoken = []schema.Ref{e.Ref()}; e.Missing != 0 {
			rec.Withheld++
		}
	}
	rec.Updated = max(rec.Updated, min(e.Time, e.Recorded))
	return true
}

func (rec *record) converse(e *schema.Event) {
	if answer := e.Quote(e.Text.Answer, answerChars); answer.Text != "" && e.Kind != schema.TurnFailed {
		rec.Answer = answer
	}
	switch e.Kind {
	case schema.PromptSubmit:
		rec.Status, rec.Cause, rec.Ended, rec.Prompted = Unfinished, "", false, e.Time
		if sessions.OperatorPrompt(e) {
			rec.prompted(e.Quote(e.Text.Prompt, goalChars))
		}
	case schema.Stop:
		if rec.Status, rec.Cause = Completed, ""; e.Facts.Decision.Sent() == schema.Continue {
			rec.Status = Unfinished
		}
	case schema.TurnInterrupted:
		rec.Status = Interrupted
	case schema.TurnFailed:
		if rec.Status = Failed; e.Facts.Lifecycle != nil {
			rec.Cause = e.Facts.Lifecycle.Cause
		}
	}
}

func (rec *record) prompted(prompt schema.Quote) {
	switch {
	case prompt.Text == rec.Goal.Text || saysNothing(prompt.Text):
	case rec.Goal.Text == "":
		rec.Goal = prompt
	default:
		rec.Requests = put(rec.Requests, prompt, maxRequests, sameText)
	}
}

// fillers are the words of a prompt that only greets, agrees or urges on.
const fillers = " a again ahead along and carry continue do from go going good great hello here hey hi it keep left next no now" +
	" off ok okay on pick please proceed resume retry sure task thank thanks that the there try up we where with work y yes you "

// saysNothing reports whether a prompt names no goal: "continue", "yes please", or a bare command of the client.
func saysNothing(prompt string) bool {
	if strings.HasPrefix(prompt, "/") && !strings.ContainsAny(prompt[1:], " /") {
		return true
	}
	for word := range strings.FieldsSeq(prompt) {
		word = strings.ToLower(strings.Trim(word, ".,!?…"))
		if word != "" && !strings.Contains(fillers, " "+word+" ") {
			return false
		}
	}
	return true
}

func (rec *record) toolResult(e *schema.Event) {
	tool := e.Facts.Tool
	if e.Facts.Agent == nil {
		rec.Status, rec.Cause = Unfinished, ""
	}
	if e.Kind == schema.EditAfter {
		for _, file := range tool.Files {
			rec.changed(File{file.Path, e.Ref(), e.Time})
		}
	}
	effect := e.Facts.Effect
	if effect == nil {
		return
	}
	for _, path := range effect.Files {
		rec.changed(File{path, e.Ref(), e.Time})
	}
	rec.addChecks(e)
}

func (s *Slice) changed(file File) {
	s.Files = put(s.Files, file, maxFiles, sameFile)
	for i := range s.Checks {
		s.Checks[i].Outdated = true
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
	refusal := Refusal{e.Facts.Decision.Rule, cmp.Or(tool.Program, tool.Name), e.Quote(cmp.Or(action, tool.Name), commandChars)}
	rec.Refused = put(rec.Refused, refusal, maxRefusals, sameRefusal)
}

func (rec *record) plan(e *schema.Event, plan *schema.Plan) {
	if plan.Whole {
		rec.Plan = nil
	}
	rec.cut(FieldPlan)
	for _, item := range plan.Items {
		step := Step{item.ID, e.Quote(item.Title, commandChars), item.Done}
		i := slices.IndexFunc(rec.Plan, func(known Step) bool { return item.ID != "" && known.ID == item.ID })
		switch {
		case i >= 0:
			step.Quote = cmp.Or(step.Quote, rec.Plan[i].Quote)
			rec.Plan[i] = step
		case step.Text != "":
			rec.Plan = append(rec.Plan, step)
		}
	}
	for len(rec.Plan) > maxSteps {
		drop := slices.IndexFunc(rec.Plan, func(s Step) bool { return s.Done })
		if drop < 0 {
			drop = len(rec.Plan) - 1
		}
		rec.Plan = slices.Delete(rec.Plan, drop, drop+1)
	}
}

// cut keeps a field from taking anything from the predecessor.
func (rec *record) cut(field string) {
	if !slices.Contains(rec.Cleared, field) {
		rec.Cleared = append(slices.Clip(rec.Cleared), field)
	}
}

func (rec *record) set(e *schema.Event) {
	change := e.Text.Handoff
	if change == nil {
		return
	}
	for _, field := range Fields() {
		if slices.Contains(change.Clear, field) || field == FieldGoal && change.Goal != "" {
			rec.clear(field)
			rec.cut(field)
		}
	}
	rec.Goal, rec.GoalSet = cmp.Or(e.Quote(change.Goal, goalChars), rec.Goal), rec.GoalSet || change.Goal != ""
	rec.NextAction = cmp.Or(e.Quote(change.NextAction, itemChars), rec.NextAction)
	add := func(list []schema.Quote, texts []string) []schema.Quote {
		for _, text := range texts {
			if quote := e.Quote(text, itemChars); quote.Text != "" {
				list = put(list, quote, maxItems, sameText)
			}
		}
		return list
	}
	rec.Subgoals = add(rec.Subgoals, change.Subgoals)
	rec.Blockers = add(rec.Blockers, change.Blockers)
	rec.Decisions = add(rec.Decisions, change.Decisions)
}
