// Package refusals is the view of how often each rule held an agent back, and when it last did.
package refusals

import (
	"cmp"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

const name = "refusals"

// View folds denials, questions and refused stops.
var View = projections.View{Name: name, Version: 1, Fold: fold}

var (
	counts = projections.NewTable[int](name, "count")         // by rule; adding commutes
	marks  = projections.NewTable[schema.Mark](name, "event") // by time, origin and sequence
)

func fold(w *projections.Writer, e *schema.Event) {
	if !e.Facts.Decision.Sent().Refuses() {
		return
	}
	count, _ := counts.Get(w, e.Facts.Decision.Rule)
	counts.Put(w, e.Facts.Decision.Rule, count+1)
	key := projections.Key(projections.Ordinal(e.Recorded), e.Origin, projections.Ordinal(e.Seq))
	marks.Put(w, key, schema.Mark{Origin: e.Origin, Position: e.Position})
}

// Tally is how many refusals a rule has made.
type Tally struct {
	Rule  string `json:"rule"`
	Count int    `json:"count"`
}

// ByRule lists the rules that have refused anything, the busiest first.
func ByRule(r projections.Reader) []Tally {
	var all []Tally
	for rule, count := range counts.Scan(r, "") {
		all = append(all, Tally{rule, count})
	}
	slices.SortStableFunc(all, func(a, b Tally) int { return cmp.Compare(b.Count, a.Count) })
	return all
}

// Latest says where in the log the last few refusals are, the latest first.
func Latest(r projections.Reader, limit int) []schema.Mark {
	var latest []schema.Mark
	for _, mark := range marks.ScanBack(r, "") {
		if len(latest) == limit {
			break
		}
		latest = append(latest, mark)
	}
	return latest
}
