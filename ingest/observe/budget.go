package observe

import (
	"context"
	"time"

	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
)

// Today is the day that holds a moment, in this machine's zone.
func Today(now schema.Time) schema.Period {
	from, to := spend.Day(now, time.Local)
	return schema.Period{From: from, To: to}
}

// budgetDay records the bounds of the day, so that a replay in another zone decides alike.
func budgetDay(_ context.Context, o *Observation) {
	if budget := o.Policy.Budget; o.Live() && (budget.DayUSD > 0 || budget.ProjectDayUSD > 0) {
		o.Event.Facts.Today = new(Today(o.Event.Time))
	}
}
