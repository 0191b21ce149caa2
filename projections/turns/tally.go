package turns

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Tally is what harness did in one session.
type Tally struct {
	Gates []GateTotals `json:"gates"`
	// Refusals counts denials, questions and refused stops, by rule.
	Refusals []Count `json:"refusals"`
	// Observed counts what rails that are switched off found. None of it was a refusal.
	Observed []Count `json:"observed"`
	// Injected counts the characters of all that the agent was told.
	Injected int `json:"characters_injected"`
}

// GateTotals counts one gate's outcomes. Cached ones are among the passes and failures.
type GateTotals struct {
	Name       string `json:"name"`
	Pass       int    `json:"pass"`
	Fail       int    `json:"fail"`
	Config     int    `json:"config"`
	Skipped    int    `json:"skipped"`
	Cached     int    `json:"cached"`
	DurationMs int64  `json:"duration_ms"`
}

// Count is a number for one rule.
type Count struct {
	Rule  string `json:"rule"`
	Count int    `json:"count"`
}

var tallies = projections.NewTable[Tally](name, "tally")

// GetTally returns a session's totals. Their lists are in order of name.
func GetTally(r projections.Reader, origin, session string) Tally {
	t, _ := tallies.Get(r, projections.Key(origin, session))
	return t
}

func tally(w *projections.Writer, e *schema.Event) {
	run, decision := e.Facts.Gate, e.Facts.Decision
	spoke := decision != nil && (decision.TextChars > 0 || len(decision.Noted(ObservedNote)) > 0)
	if run == nil && !spoke {
		return
	}
	key := projections.Key(e.Origin, e.Session)
	t, _ := tallies.Get(w, key)
	if run != nil {
		t.addGate(run)
	} else {
		t.addDecision(decision)
	}
	tallies.Put(w, key, t)
}

// TallyOf totals any events, such as those of a period, as the view does a whole session's.
func TallyOf(events []*schema.Event) Tally {
	var t Tally
	for _, e := range events {
		if e.Facts.Gate != nil {
			t.addGate(e.Facts.Gate)
		} else if e.Facts.Decision != nil {
			t.addDecision(e.Facts.Decision)
		}
	}
	return t
}

func (t *Tally) addDecision(decision *schema.Decision) {
	t.Injected += decision.TextChars
	if decision.Verdict.Refuses() {
		t.Refusals = counted(t.Refusals, decision.Rule, 1)
	}
	for _, note := range decision.Notes {
		if n, err := strconv.Atoi(note.Value); note.Name == ObservedNote && err == nil {
			t.Observed = counted(t.Observed, note.Rule, n)
		}
	}
}

// Sum adds totals up. Its lists are never nil.
func Sum(parts ...Tally) Tally {
	sum := Tally{Gates: []GateTotals{}, Refusals: []Count{}, Observed: []Count{}}
	for _, part := range parts {
		sum.Injected += part.Injected
		for _, c := range part.Refusals {
			sum.Refusals = counted(sum.Refusals, c.Rule, c.Count)
		}
		for _, c := range part.Observed {
			sum.Observed = counted(sum.Observed, c.Rule, c.Count)
		}
		for _, g := range part.Gates {
			t := sum.gate(g.Name)
			t.Pass += g.Pass
			t.Fail += g.Fail
			t.Config += g.Config
			t.Skipped += g.Skipped
			t.Cached += g.Cached
			t.DurationMs += g.DurationMs
		}
	}
	return sum
}

// gate returns a gate's totals, to be changed.
func (t *Tally) gate(name string) *GateTotals {
	t.Gates = slices.Clone(t.Gates)
	i, found := slices.BinarySearchFunc(t.Gates, name, func(g GateTotals, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		t.Gates = slices.Insert(t.Gates, i, GateTotals{Name: name})
	}
	return &t.Gates[i]
}

func (t *Tally) addGate(run *schema.GateRun) {
	totals := t.gate(run.Name)
	switch run.Outcome {
	case schema.GatePass:
		totals.Pass++
	case schema.GateFail:
		totals.Fail++
	case schema.GateConfig:
		totals.Config++
	default:
		totals.Skipped++
	}
	if run.Cached != nil {
		totals.Cached++
	}
	totals.DurationMs += run.DurationMs
}

func counted(counts []Count, rule string, n int) []Count {
	counts = slices.Clone(counts)
	i, found := slices.BinarySearchFunc(counts, rule, func(c Count, rule string) int { return cmp.Compare(c.Rule, rule) })
	if !found {
		counts = slices.Insert(counts, i, Count{Rule: rule})
	}
	counts[i].Count += n
	return counts
}
