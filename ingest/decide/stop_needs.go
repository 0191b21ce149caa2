package decide

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Needs is what must be observed in the worktree before an event can be decided.
type Needs struct {
	// Gates run if code changed, and Forced ones whether or not.
	Gates, Forced []string
	Checks        []string
	// Changes asks for the list of changed files, and Evidence for the newest verdict.
	Changes, Evidence bool
	// Baseline asks what is uncommitted as a turn begins, so that its end is not held to that.
	Baseline bool
	// Only narrows the changes to a subagent's own files.
	Only []string
}

// Any reports whether anything must be observed.
func (n *Needs) Any() bool {
	return len(n.Gates)+len(n.Checks) > 0 || n.Changes || n.Evidence || n.Baseline
}

// NeedsOf says what the rails that are on will look for in an event.
func NeedsOf(p *policy.Policy, views projections.Reader, e *schema.Event) Needs {
	if p.Record.Only {
		return Needs{}
	}
	if sessions.OperatorPrompt(e) {
		return Needs{Baseline: needsBaseline(p)}
	}
	c := &Case{Event: e, Policy: p, Views: views}
	var needs Needs
	for _, r := range rails {
		observed := e.Kind == schema.Stop && r.observes(p) && c.judgesStop()
		if !observed && !r.applies(c) {
			continue
		}
		switch r.ID {
		case schema.GateLint, schema.GateTest, schema.GateDocs:
			needs.Gates = append(needs.Gates, r.ID)
			// Only running it can show that a failure is over, however little this turn changed.
			if c.turn().Gate(r.ID).Outcome == schema.GateFail {
				needs.Forced = append(needs.Forced, r.ID)
			}
		case schema.CheckComments, schema.CheckSupplyChain, schema.CheckDuplication:
			needs.Checks = append(needs.Checks, r.ID)
		case schema.RailPlan:
			needs.Changes = needs.Changes || c.planStands()
		case schema.RailEmptyDiff, schema.RailShip:
			needs.Evidence = needs.Evidence || c.claims()
		case operatorRule:
			needs.force(c.unprovedGates())
		}
	}
	if e.Kind == schema.Stop && c.judgesStop() && c.mayBeIdle() {
		needs.Changes = true
	}
	if e.Kind == schema.SubagentStop {
		needs.Only = slices.Clone(turns.Written(views, e))
	}
	return needs
}

func needsBaseline(p *policy.Policy) bool {
	return slices.ContainsFunc(rails, func(r Rule) bool { return r.enabled(p) || r.observes(p) })
}

func (n *Needs) force(gates []string) {
	n.Forced = append(n.Forced, gates...)
	wanted := slices.Concat(n.Gates, gates)
	n.Gates = slices.DeleteFunc(GateNames(), func(name string) bool { return !slices.Contains(wanted, name) })
}

// GateNames lists the gates in the order in which they run.
func GateNames() []string { return []string{schema.GateLint, schema.GateTest, schema.GateDocs} }

// GateCommand returns a gate's command; nil if there is none.
func GateCommand(p *policy.Policy, gate string) []string {
	var argv []string
	switch gate {
	case schema.GateLint:
		argv = p.Grind.LintCommand
	case schema.GateTest:
		argv = p.Grind.TestCommand
	case schema.GateDocs:
		argv = p.Docs.Command
	}
	if len(argv) == 0 {
		return nil
	}
	return argv
}

// CheckNames lists the checkers.
func CheckNames() []string {
	return []string{schema.CheckComments, schema.CheckSupplyChain, schema.CheckDuplication}
}

// EnabledChecks lists the checkers that are switched on.
func EnabledChecks(p *policy.Policy) []string {
	return slices.DeleteFunc(CheckNames(), func(id string) bool { return !railEnabled(p, id) })
}

func railEnabled(p *policy.Policy, id string) bool {
	return slices.ContainsFunc(rails, func(r Rule) bool { return r.ID == id && r.enabled(p) })
}
