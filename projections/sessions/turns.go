package sessions

import (
	"cmp"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// account is what one source has said of a session.
type account struct {
	Seen bool
	// Turn is the latest turn, and Turns their number; earlier ones are in the table of turns.
	Turn      turn
	Turns     int
	Subagents int
}

// turn is one source's account of the work that followed one prompt.
type turn struct {
	ID       string
	Prompted bool
	Stopped  bool
	work
}

// work counts tool calls. Sources differ in which end of a call they report, so both are counted.
type work struct {
	First, Last            schema.Time
	FirstCall              string
	Begun, Ended, Failures int
}

// agent is one source's account of a subagent.
type agent struct {
	ID, Type, Model string
	Done            bool
	work
}

// Both are keyed by a session's key and a source, then the turn's number or the agent's id.
var (
	turns  = projections.NewTable[turn](name, "turn")
	agents = projections.NewTable[agent](name, "agent")
)

func (k *work) calls() int { return max(k.Begun, k.Ended) }

func (k *work) add(e *schema.Event) {
	if k.First == 0 || e.Time < k.First {
		k.First = e.Time
	}
	k.Last = max(k.Last, e.Time)
	switch {
	case e.Kind.BeforeAction():
		k.Begun++
	case e.Kind == schema.ToolFailure:
		k.Ended++
		k.Failures++
	case e.Kind.AfterAction():
		k.Ended++
	}
	if e.Facts.Tool != nil {
		k.FirstCall = cmp.Or(k.FirstCall, e.Facts.Tool.Call)
	}
}

func (a *account) add(w *projections.Writer, prefix string, e *schema.Event) {
	a.Seen = true
	if e.Facts.Agent != nil && e.Facts.Agent.ID != "" {
		a.addToAgent(w, prefix, e)
		return
	}
	stops := e.Kind == schema.Stop || e.Kind == schema.TurnFailed || e.Kind == schema.TurnInterrupted
	if !stops && e.Kind != schema.PromptSubmit && !e.Kind.BeforeAction() && !e.Kind.AfterAction() {
		return
	}
	if a.startsTurn(e) {
		if a.Turns > 0 {
			turns.Put(w, projections.Key(prefix, projections.Ordinal(a.Turns)), a.Turn)
		}
		a.Turns++
		a.Turn = turn{Prompted: OperatorPrompt(e)}
	}
	a.Turn.ID, a.Turn.Stopped = cmp.Or(a.Turn.ID, e.Facts.Turn), stops
	a.Turn.add(e)
}

func (a *account) startsTurn(e *schema.Event) bool {
	switch {
	case a.Turns == 0 || OperatorPrompt(e):
		return true
	case e.Source == schema.SourceStream:
		// A stream seldom shows its prompts.
		return a.Turn.Stopped
	}
	return false
}

func (a *account) addToAgent(w *projections.Writer, prefix string, e *schema.Event) {
	key := projections.Key(prefix, e.Facts.Agent.ID)
	sub, known := agents.Get(w, key)
	if !known {
		if e.Kind == schema.SubagentStop && e.Facts.Agent.Type == "" {
			// Compaction ends like a subagent that never began.
			return
		}
		a.Subagents++
	}
	sub.ID, sub.Type, sub.Model = e.Facts.Agent.ID, cmp.Or(sub.Type, e.Facts.Agent.Type), cmp.Or(e.Facts.Model, sub.Model)
	sub.Done = sub.Done || e.Kind == schema.SubagentStop
	sub.add(e)
	agents.Put(w, key, sub)
}
