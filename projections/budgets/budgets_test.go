package budgets_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/budgets"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
	"github.com/harness/harness/schema/prices"
)

func TestADayBudgetCountsTheOperatorsMachinesInTheOperatorsDay(t *testing.T) {
	store, err := projections.Open("", projects.View, spend.View, budgets.View)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	positions := map[string]uint64{}
	apply := func(origin string, kind schema.Kind, at time.Time, facts schema.Facts) {
		positions[origin]++
		e := &schema.Event{Position: positions[origin], Facts: facts}
		e.Origin, e.Seq, e.Kind, e.Time, e.Provider, e.Session = origin, e.Position, kind, schema.At(at), schema.Claude, schema.ID(origin)
		store.Apply(e)
	}
	// In Tokyo this is half past one on the 2nd, and two hours earlier is the 1st.
	now := time.Date(2026, 3, 1, 16, 30, 0, 0, time.UTC)
	for origin, operator := range map[string]string{"laptop": "me", "server": "me", "theirs": "teammate"} {
		apply(origin, schema.OriginCreated, now, schema.Facts{Identity: &schema.Identity{Operator: operator}})
		for _, at := range []time.Time{now.Add(-2 * time.Hour), now} {
			facts := schema.Facts{Model: "m"}
			facts.Usage = &schema.Usage{Request: fmt.Sprint(origin, at), Tokens: schema.Tokens{Output: 1_000_000}}
			apply(origin, schema.UsageRequest, at, facts)
		}
	}

	who := budgets.Spender{Origin: "laptop"}
	who.Today.From, who.Today.To = spend.Day(schema.At(now), time.FixedZone("Tokyo", 9*60*60))
	if who.Prices, err = prices.Parse([]byte(`{"format":1,"models":[{"id":"m","rates":[{"input":1,"output":4}]}]}`)); err != nil {
		t.Fatal(err)
	}
	got := budgets.InForce(store, policy.Budget{DayUSD: 10 * policy.Million}, who)
	if len(got) != 1 || got[0].Spent != 8*prices.Dollar || !got[0].Low() || got[0].Exhausted() {
		t.Errorf("got %+v", got)
	}
}
