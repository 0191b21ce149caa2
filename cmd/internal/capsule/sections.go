package capsule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/schema"
)

const (
	objectiveSection = "objective"
	actionsSection   = "next-actions"
)

// topic is a section that a capsule may have.
type topic struct {
	name, title string
	fill        func(*builder, *draft)
}

// topics are in order of priority.
var topics = []topic{
	{"workspace", "Workspace", (*builder).workspace},
	{objectiveSection, "Objective", (*builder).objective},
	{actionsSection, "Next actions", (*builder).nextActions},
	{"blockers", "Blockers", (*builder).blockers},
	{"do-not-repeat", "Do not repeat", (*builder).deadEnds},
	{"decisions", "Decisions", (*builder).decisions},
	{"changes", "Files changed and checks", (*builder).changes},
	{"memories", "Memories", (*builder).memories},
	{"agents", "Other agents", (*builder).agents},
	{"spend", "Spend and limits", (*builder).spend},
	{"policy", "Policy in force", (*builder).policy},
	{"verification", "Verification", (*builder).verification},
}

// recent reports whether something is late enough for the capsule.
func (b *builder) recent(d *draft, at schema.Time) bool {
	if at < b.Since {
		d.earlier++
	}
	return at >= b.Since
}

// list adds an item, like the given one, for each recent quote.
func (b *builder) list(d *draft, like Item, quotes ...schema.Quote) {
	for _, quote := range quotes {
		if quote.Text != "" && b.recent(d, quote.At) {
			item := like
			item.Text += quote.Text
			d.add(item, quote.From)
		}
	}
}

// passing hides, where the level asks, quotes that nobody wrote in order to pass them on.
func (b *builder) passing(quotes ...schema.Quote) []schema.Quote {
	quotes = slices.Clone(quotes)
	for i := range quotes {
		quotes[i].Text = b.prose(quotes[i].Text)
	}
	return quotes
}

// some joins the first few of many names.
func some(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func (b *builder) workspace(d *draft) {
	const shortCommit, filesShown = 12, 10
	w := &b.body.Workspace
	text := "Project " + cmp.Or(b.Policy.ProjectName, w.Name)
	if w.Branch != "" {
		text += ", branch " + w.Branch
	}
	if w.Head != "" {
		text += ", commit " + w.Head[:min(len(w.Head), shortCommit)]
	}
	d.add(Item{Text: text})
	var paths []string
	for _, file := range w.Uncommitted {
		paths = append(paths, file.Path)
	}
	if paths != nil {
		d.add(Item{Text: "Not committed: " + some(paths, filesShown)})
	}
}

func (b *builder) objective(d *draft) {
	goal := b.Slice.Goal
	if !b.Slice.GoalSet {
		goal.Text, d.confidence = b.prose(goal.Text), Inferred
	}
	if goal.Text != "" {
		d.add(Item{Text: "Goal: " + goal.Text}, goal.From)
	}
	b.list(d, Item{Text: "Asked since: "}, b.passing(b.Slice.Requests...)...)
	b.list(d, Item{Text: "Subgoal: "}, b.Slice.Subgoals...)
}

func (b *builder) nextActions(d *draft) {
	b.list(d, Item{Reason: "stated as the next action"}, b.Slice.NextAction)
	stated := len(d.items)
	for _, check := range slices.Backward(b.Slice.Checks) {
		if check.Result == handoff.Fail && b.recent(d, check.At) {
			command := b.command(check.Program, check.Command.Text)
			d.add(Item{Text: "Make the failing check pass", Reason: b.prose(check.Detail.Text), Command: command}, check.From)
		}
	}
	b.list(d, Item{Text: "Mend ", Reason: "found by a gate"}, b.passing(b.Slice.Gaps...)...)
	b.list(d, Item{Reason: "open in the plan"}, b.Slice.OpenSteps()...)
	for i := range d.items {
		d.items[i].Priority = i + 1
	}
	if len(d.items) > stated {
		d.confidence = Inferred
	}
}

func (b *builder) blockers(d *draft) {
	b.list(d, Item{WayOut: "once it is gone, `harness handoff set --clear blockers`"}, b.Slice.Blockers...)
	b.list(d, Item{Hard: true, WayOut: "satisfy the gate; a clean stop clears it"}, b.Slice.Unmet...)
	if s := &b.Slice; s.Status == handoff.Failed && b.recent(d, s.Updated) {
		blocker := Item{Text: fmt.Sprintf("The %s session %s", s.Provider, s.Outcome()), WayOut: "carry on with another provider, or retry later"}
		d.add(blocker, schema.Ref{Origin: s.Origin, Seq: s.Seq})
	}
}

func (b *builder) deadEnds(d *draft) {
	lineage := append([]handoff.Link{b.Slice.Link()}, b.Slice.Lineage...)
	for _, finding := range stagnation.Open(b.Views, 0) {
		ours := slices.ContainsFunc(lineage, func(l handoff.Link) bool { return l.Origin == finding.Origin && l.Session == finding.ID })
		if ours && b.recent(d, finding.Last) {
			finding.Command.Text = b.command(finding.Subject, finding.Command.Text)
			d.add(Item{Text: finding.String()}, finding.Event)
		}
	}
	for _, refusal := range b.Slice.Refused {
		if b.recent(d, refusal.At) {
			d.add(Item{Text: "`" + b.command(refusal.Program, refusal.Text) + "` was refused by the rule " + refusal.Rule}, refusal.From)
		}
	}
}

func (b *builder) decisions(d *draft) { b.list(d, Item{}, b.Slice.Decisions...) }

func (b *builder) changes(d *draft) {
	const filesShown = 20
	var paths []string
	var evidence []schema.Ref
	for _, file := range slices.Backward(b.Slice.Files) {
		if b.recent(d, file.At) {
			paths, evidence = append(paths, file.Path), append(evidence, file.From)
		}
	}
	if paths != nil {
		d.add(Item{Text: "Changed: " + some(paths, filesShown)}, evidence...)
	}
	for _, check := range slices.Backward(b.Slice.Checks) {
		if !b.recent(d, check.At) {
			continue
		}
		if check.Outdated {
			d.confidence = Stale
		}
		check.Command.Text, check.Detail = b.command(check.Program, check.Command.Text), schema.Quote{}
		d.add(Item{Text: "Check " + check.String() + ": " + string(check.Result)}, check.From)
	}
	for _, gate := range b.Slice.Gates {
		if b.recent(d, gate.At) {
			d.add(Item{Text: "Gate " + gate.Name + ": " + string(gate.Outcome)}, gate.Source)
		}
	}
	b.list(d, Item{Text: "Last answer: "}, b.passing(b.Slice.Answer)...)
}
