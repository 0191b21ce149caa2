package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

const (
	idleTurn       = "idle-turn"
	budgetContinue = "budget-continue"
	// fullContextPercent is where a model starts to wrap up whether or not it is done.
	fullContextPercent = 85
)

// hasOpenWork passes over faults of configuration, which are not the agent's to mend.
func hasOpenWork(s *turns.Session) bool {
	isAgentsOwn := func(b turns.Blocker) bool { return s.Gate(b.Rule).Outcome != schema.GateConfig }
	return len(s.Gaps) > 0 || slices.ContainsFunc(s.Blockers, isAgentsOwn)
}

// handedOpenWork reports whether the handoff holds blockers, or a session in its first turn inherited some.
func (c *Case) handedOpenWork() bool {
	slice, _ := handoff.Get(c.Views, c.Event.Origin, c.Event.Session)
	return len(slice.Blockers) > 0 || c.turn().Status == "" && len(slice.Lineage) > 0 &&
		hasOpenWork(new(turns.Get(c.Views, slice.Lineage[0].Origin, slice.Lineage[0].Session)))
}

func watchesIdleTurns(p *policy.Policy) bool { return p.Intelligence.IdleTurnGate }

func (c *Case) mayBeIdle() bool {
	turn := c.turn()
	return watchesIdleTurns(c.Policy) && !turn.Acted && turn.Loops == 0 && (hasOpenWork(turn) || c.handedOpenWork())
}

func idle(c *Case) Opinion {
	if !c.judgesStop() || !c.mayBeIdle() {
		return Opinion{}
	}
	// Work left uncommitted by an earlier turn is no sign of life in this one.
	if seen, before := c.Event.Facts.Inspection, c.turn().Content; seen != nil && before != "" && seen.Content != before {
		return Opinion{}
	}
	return c.nudge(idleTurn, "work is open, yet this turn called no tool and changed nothing.",
		"Take the next step on the open work, or say plainly why you cannot.")
}

func keepGoing(c *Case) Opinion {
	settings, turn := &c.Policy.Intelligence, c.turn()
	if !c.judgesStop() || c.atCap() || slices.Contains(turn.Nudged, budgetContinue) {
		return Opinion{}
	}
	if turn.Loops < settings.BudgetContinueAfterLoops && c.Event.Facts.Hook.ContextPercent < fullContextPercent {
		return Opinion{}
	}
	// What counts is what is open now: the attempt that ends here may have mended it all.
	stillOpen := func(o objection) bool {
		return (o.refuses() && o.category != categoryConfig) || (o.category == categoryVerification && !o.warns)
	}
	if !slices.ContainsFunc(c.objections(), stillOpen) && !c.handedOpenWork() {
		return Opinion{}
	}
	return c.nudge(budgetContinue, "work is open, and attempts or context are running low.",
		"Do not wrap up with a summary. Finish the smallest open item first.")
}

// nudge refuses a stop without recording a blocker, which would count as open work and so feed the rail.
// It speaks before the other rails, so it carries what the first of them would have said.
func (c *Case) nudge(rule, blocked, need string) Opinion {
	opinion := Opinion{Verdict: schema.Continue, Text: "BLOCKED: " + blocked + "\nNEED: " + need}
	all := c.objections()
	if i := slices.IndexFunc(all, func(o objection) bool { return o.refuses() }); i >= 0 {
		refusal := c.refuseStop(&all[i])
		refusal.Text, refusal.Rule = opinion.Text+"\n\n"+refusal.Text, ""
		opinion = refusal
	} else {
		for _, blocker := range c.turn().Blockers {
			opinion.Text += "\nOpen: " + blocker.Text
		}
		opinion.Text += "\n`harness handoff` shows the open work."
	}
	opinion.Notes = append(opinion.Notes, schema.Note{Rule: rule, Name: turns.NudgedNote})
	return opinion
}

func passOnAdvice(c *Case) Opinion {
	if !sessions.OperatorPrompt(c.Event) {
		return Opinion{}
	}
	var lines []string
	for _, id := range c.turn().Advised {
		if id == schema.GateDocs {
			lines = append(lines, "The documentation check, "+commandLine(c.Policy.Docs.Command)+", failed.")
		}
		for _, rule := range c.Policy.OperatorRules {
			if id == operatorRuleID(&rule) {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("The operator's rule %q was not met. %s", rule.Name, rule.Body)))
			}
		}
	}
	if len(lines) == 0 {
		return Opinion{}
	}
	const heading = "harness warns of this from your last stop; it blocks nothing.\n"
	return Opinion{Verdict: schema.Context, Text: heading + strings.Join(lines, "\n")}
}

func tellRails(c *Case) Opinion {
	p := c.Policy
	var checked, lines []string
	for _, name := range GateNames() {
		if railEnabled(p, name) {
			checked = append(checked, commandLine(GateCommand(p, name)))
		}
	}
	if len(checked) > 0 {
		lines = append(lines, "When you stop after changing code, harness runs "+strings.Join(checked, ", then ")+".")
	}
	for _, told := range [][2]string{
		{schema.CheckComments, "Comments are checked. " + c.commentPolicy()},
		{schema.CheckSupplyChain, "Added dependencies must be pinned and in the lockfile."},
		{schema.CheckDuplication, "Added code may not repeat existing code."},
		{schema.RailPlan, "Before editing, name the files in a line `" + schema.MarkPlan + " <paths or globs>`. " +
			"Each other file that you change needs `" + schema.MarkDeviation + " <path> - <reason>`."},
		{schema.RailShip, "Say that work is ready with a line `" + schema.MarkShip + " <what>`. That, or a push, needs a fresh PASS in " +
			p.ShipGate.EvidenceDir + "/<run>/90-verdict.txt."},
		{operatorRule, "The operator's rules apply: " + someOf(describeRules(p.OperatorRules)) + "."},
	} {
		if railEnabled(p, told[0]) {
			lines = append(lines, told[1])
		}
	}
	if len(lines) == 0 || p.Flags.Paused {
		return Opinion{}
	}
	return Opinion{Verdict: schema.Context, Text: strings.Join(lines, "\n")}
}

func describeRules(rules []policy.Rule) []string {
	described := make([]string, len(rules))
	for i, rule := range rules {
		described[i] = rule.Name + " (on " + rule.On.String() + ")"
	}
	return described
}
