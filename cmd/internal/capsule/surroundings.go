package capsule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/projections/turns"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// memoryMarkChars is enough of a memory's id to tell sets of thousands apart.
const memoryMarkChars = 10

func (h *Here) viewer() memory.Viewer {
	return memory.Viewer{Origin: h.Log.Origin(), Project: h.Workspace.Project, Now: h.Now}
}

// travels holds for the memories that may leave this machine.
func travels(entry *memory.Entry) bool {
	return entry.Plane == schema.PlaneProject && entry.Lesson == nil
}

func markOf(entry *memory.Entry) string { return entry.ID[:min(len(entry.ID), memoryMarkChars)] }

func (h *Here) memorySet() (marks []string) {
	for entry := range memory.All(h.Views, h.viewer(), "") {
		if travels(&entry) && entry.State == memory.Active {
			marks = append(marks, markOf(&entry))
		}
	}
	return marks
}

// memories takes the pinned ones, then those that bear on the work, then the best of the rest.
func (b *builder) memories(d *draft) {
	const shown, candidates = 8, 64
	about := []string{b.Slice.Goal.Text, b.Slice.NextAction.Text}
	for _, file := range b.Slice.Files {
		about = append(about, file.Path)
	}
	best := memory.Top(b.Views, b.viewer(), candidates)
	pinned := slices.DeleteFunc(slices.Clone(best), func(e memory.Entry) bool { return !e.Pinned })
	for _, entry := range slices.Concat(pinned, memory.Search(b.Views, b.viewer(), strings.Join(about, " "), candidates), best) {
		if len(d.items) < shown && travels(&entry) && !slices.Contains(d.evidence, entry.Source) && (entry.Pinned || b.recent(d, entry.Added)) {
			d.add(Item{Text: "(" + string(entry.Type) + ") " + entry.Text}, entry.Source)
			b.quoted = append(b.quoted, entry.ID)
		}
	}
}

func (b *builder) agents(d *draft) {
	const claimsShown, agentsShown = 5, 8
	ids := projects.IDs(b.Views, b.Workspace.Project)
	live := slices.DeleteFunc(presence.Live(b.Views, b.Now), func(s presence.Session) bool { return !slices.Contains(ids, s.Project) })
	slices.SortFunc(live, func(a, b presence.Session) int { return cmp.Compare(a.ID, b.ID) })
	for _, other := range live {
		if other.ID == b.Slice.ID || len(d.items) == agentsShown {
			continue
		}
		text := fmt.Sprintf("The %s session %s is %s", other.Provider, other.Name, other.State)
		var paths []string
		for _, claim := range other.Claims {
			paths = append(paths, claim.Path)
		}
		if paths != nil {
			text += ", and has just edited " + some(paths, claimsShown)
		}
		slice, _ := handoff.Get(b.Views, other.Origin, other.ID)
		d.add(Item{Text: text}, schema.Ref{Origin: other.Origin, Seq: slice.Seq})
	}
	for _, collision := range presence.Collisions(b.Views, live, b.Now) {
		d.add(Item{Text: fmt.Sprintf("%d sessions contend for %s", len(collision.Sessions), collision.Path)})
	}
}

func (b *builder) spend(d *draft) {
	if sum := spend.Session(b.Views, b.Prices, b.Slice.ID); b.Slice.ID != "" && sum.Tokens() > 0 {
		text := fmt.Sprintf("The session used %d tokens in %d requests, worth %s", sum.Tokens(), sum.Requests, sum.Cost)
		if sum.Unpriced > 0 {
			text += fmt.Sprintf(" and an estimated %s for %d tokens that have no price", sum.Estimated, sum.Unpriced)
		}
		d.add(Item{Text: text}, schema.Ref{Origin: b.Slice.Origin, Seq: b.Slice.Seq})
	}
	for _, window := range spend.Windows(b.Views, b.Now) {
		text := fmt.Sprintf("The %s limit of the %s plan is ", window.Limit.Name, window.Provider)
		switch limit := window.Limit; {
		case !projects.SameOperator(b.Views, b.Log.Origin(), window.Origin):
		case limit.Exhausted && limit.Resets != 0:
			d.add(Item{Text: text + "used up until " + limit.Resets.String()})
		case limit.Exhausted:
			d.add(Item{Text: text + "used up"})
		case limit.UsedPercent != nil:
			d.add(Item{Text: fmt.Sprintf("%s%d%% used", text, *limit.UsedPercent)})
		}
	}
}

// policy says nothing of the defaults, which the reader has too.
func (b *builder) policy(d *draft) {
	p := b.Policy
	if len(p.Sources) > 0 || p.Flags != (policy.Flags{}) {
		d.add(Item{Text: "The posture is " + string(p.Mode)})
	}
	if p.Flags.Paused {
		d.add(Item{Text: "The checks at a stop are paused"})
	}
	for _, command := range [][]string{p.Grind.LintCommand, p.Grind.TestCommand} {
		if p.Grind.Enabled && len(command) > 0 {
			d.add(Item{Text: "A stop must pass `" + b.command(command[0], strings.Join(command, " ")) + "`"})
		}
	}
	var on []string
	for name, enabled := range map[string]bool{
		"shipGate": p.ShipGate.Enabled, "comments": p.Comments.Enabled, "duplication": p.Duplication.Enabled, "supplyChain": p.SupplyChain.Enabled,
		"planGate": p.PlanGate.Enabled, "rules": p.Rules.Enabled, "untrustedContent": p.UntrustedContent.Enabled, "docs": len(p.Docs.Command) > 0,
	} {
		if enabled {
			on = append(on, name)
		}
	}
	if slices.Sort(on); on != nil {
		d.add(Item{Text: "Switched on: " + strings.Join(on, ", ")})
	}
	for _, reading := range turns.GetTally(b.Views, b.Slice.Origin, b.Slice.ID).Observed {
		d.add(Item{Text: fmt.Sprintf("Observed only: %s would have found %d", reading.Rule, reading.Count)})
	}
}

func (b *builder) verification(d *draft) {
	found := 0
	for _, present := range b.present {
		if present {
			found++
		}
	}
	if len(b.present) > 0 {
		d.add(Item{Text: fmt.Sprintf("%d of the %d events behind this capsule were read from the log and match their hashes", found, len(b.present))})
	}
	if err := b.Log.Damage(); err != nil {
		d.confidence = Unknown
		b.degrade("log", err.Error(), "run `harness doctor`")
	}
	d.add(Item{Text: fmt.Sprintf("Made by harness %s (log format %d, rules %d)", cmp.Or(b.Version, "dev"), schema.Format, decide.Version)})
}
