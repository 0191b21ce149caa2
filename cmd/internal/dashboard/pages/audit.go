package pages

import (
	"context"

	"github.com/harness/harness/cmd/internal/timeline"
	"github.com/harness/harness/events"
	"github.com/harness/harness/projections/refusals"
	"github.com/harness/harness/schema"
)

// Audit is what has been refused.
type Audit struct {
	// Head is the number of this machine's last event.
	Head     uint64    `json:"head"`
	Rules    []Rule    `json:"rules"`
	Refusals []Refusal `json:"refusals"`
}

// A Rule is one that has refused something.
type Rule struct {
	refusals.Tally
	Purpose string `json:"purpose"`
}

// A Refusal is one decision that held an agent back.
type Refusal struct {
	timeline.Why
	Time      schema.Time     `json:"time"`
	SessionID string          `json:"session_id"`
	Provider  schema.Provider `json:"provider"`
	Subject   string          `json:"subject"`
}

// Audit counts refusals by rule, and reads the latest from the log.
func (b Board) Audit(ctx context.Context, log *events.Log) (Audit, error) {
	const latest, subjectChars = 5, 200
	page := Audit{Head: log.Head().Seq}
	for _, tally := range refusals.ByRule(b.Views) {
		page.Rules = append(page.Rules, Rule{tally, timeline.Purpose(tally.Rule)})
	}
	for _, mark := range refusals.Latest(b.Views, latest) {
		e, err := log.Get(ctx, mark.Origin, mark.Position)
		if err != nil {
			return Audit{}, err
		}
		for _, why := range timeline.Decisions(e) {
			page.Refusals = append(page.Refusals, Refusal{why, e.Time, e.Session, e.Provider, schema.OneLine(timeline.Subject(e), subjectChars)})
		}
	}
	return page, nil
}
