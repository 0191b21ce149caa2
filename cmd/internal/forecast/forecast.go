// Package forecast says when a plan's limit or a budget runs out at the present rate. Where the evidence is thin it says nothing.
package forecast

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/projections/budgets"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

const (
	// quarter is how finely spend is dated.
	quarter = 15 * time.Minute
	// A rate needs this many requests, over at least a quarter-hour.
	leastRequests = 10
	// leastUsedPercent keeps the rounding of a plan's figure to a tenth of it.
	leastUsedPercent = 10
	// oldestReading is the age beyond which a plan's figure says little about now.
	oldestReading = 30 * time.Minute
	// SessionHorizon is how far ahead a session's budget is foreseen. The others are foreseen until they reset.
	SessionHorizon = 5 * time.Hour
)

// The kinds of limit.
const (
	KindPlan   = "plan"
	KindBudget = "budget"
)

// Forecast is a limit that runs out before it resets.
type Forecast struct {
	Kind string `json:"kind"`
	// Name is the plan's window, such as 5h, or the budget's scope.
	Name     string          `json:"name"`
	Provider schema.Provider `json:"provider,omitempty"`
	// Session is the provider's id, for a session's budget.
	Session string      `json:"session,omitempty"`
	RunsOut schema.Time `json:"runs_out"`
	Minutes int         `json:"minutes_left"`
	// PerHour is the present rate, at list prices.
	PerHour prices.Money `json:"usd_per_hour"`
}

// String says what runs out, and roughly when.
func (f Forecast) String() string {
	what := f.Name + " limit"
	if f.Kind == KindBudget {
		what = f.Name + " budget"
	}
	left := fmt.Sprintf("%dm", f.Minutes)
	if f.Minutes >= 10*60 {
		left = fmt.Sprintf("%dh", (f.Minutes+30)/60)
	} else if f.Minutes >= 60 {
		left = fmt.Sprintf("%dh%02dm", f.Minutes/60, f.Minutes%60)
	}
	return what + " runs out in ~" + left
}

// A Meter sums the spend that counts against one limit, in the quarter-hours that hold a stretch of time.
type Meter func(from, to schema.Time) spend.Sum

// Without leaves out a part of what the meter counts. The result has only requests and dollars.
func (meter Meter) Without(part Meter) Meter {
	return func(from, to schema.Time) spend.Sum {
		all, left := meter(from, to), part(from, to)
		return spend.Sum{Requests: all.Requests - left.Requests, Cost: all.Cost - left.Cost, Estimated: all.Estimated - left.Estimated}
	}
}

// Budget foresees the end of a budget from the last hour's spend, if that comes before the horizon.
func Budget(standing budgets.Standing, meter Meter, now, horizon schema.Time) (Forecast, bool) {
	f := Forecast{Kind: KindBudget, Name: string(standing.Scope), Session: standing.Session, PerHour: meter.rate(now, time.Hour)}
	return f.ending(standing.Limit-standing.Spent, now, horizon)
}

// Plan foresees the end of a plan's window. What the window has cost so far tells what one percent of it is worth,
// and the last fifth of its length gives the rate: an hour of five, and of a week enough to include a night.
func Plan(window spend.Window, meter Meter, now schema.Time) (Forecast, bool) {
	limit, length := window.Limit, lengthOf(window.Limit.Name)
	if length == 0 || limit.Exhausted || limit.UsedPercent == nil || *limit.UsedPercent < leastUsedPercent {
		return Forecast{}, false
	}
	began := limit.Resets.Add(-length)
	if now.Sub(window.Seen) > oldestReading || began >= window.Seen {
		return Forecast{}, false
	}
	used := meter(began, window.Seen+1)
	if used.Requests < leastRequests {
		return Forecast{}, false
	}
	whole := used.Spent() * 100 / prices.Money(*limit.UsedPercent)
	f := Forecast{Kind: KindPlan, Name: limit.Name, Provider: window.Provider, PerHour: meter.rate(now, max(length/5, time.Hour))}
	return f.ending(whole-meter(began, now+1).Spent(), now, limit.Resets)
}

func (f Forecast) ending(left prices.Money, now, horizon schema.Time) (Forecast, bool) {
	if left <= 0 || f.PerHour <= 0 {
		return Forecast{}, false
	}
	hours := float64(left) / float64(f.PerHour)
	if hours >= horizon.Sub(now).Hours() {
		return Forecast{}, false
	}
	wait := max(time.Duration(hours*float64(time.Hour)).Round(time.Minute), time.Minute)
	f.RunsOut, f.Minutes = now.Add(wait), int(wait.Minutes())
	return f, true
}

// rate is dollars an hour over about the last span. It is zero if work has stopped, or there has been too little of it.
func (meter Meter) rate(now schema.Time, span time.Duration) prices.Money {
	if meter(now.Add(-quarter), now+1).Requests == 0 {
		return 0
	}
	from := schema.At(now.Std().Add(quarter - span).Truncate(quarter))
	// Work that began within the hour is measured from its beginning.
	for span <= time.Hour && from < now && meter(from, from.Add(quarter)).Requests == 0 {
		from = from.Add(quarter)
	}
	recent, elapsed := meter(from, now+1), now.Sub(from)
	if recent.Requests < leastRequests || elapsed < quarter {
		return 0
	}
	return prices.Money(float64(recent.Spent()) / elapsed.Hours())
}

// lengthOf reads a window's name, such as 5h or 7d. It is zero for a name that gives no length, and so for a window
// that counts only some models, such as 7d-opus.
func lengthOf(name string) time.Duration {
	const longest = 31 * 24 * time.Hour
	if days, found := strings.CutSuffix(name, "d"); found {
		n, _ := strconv.ParseUint(days, 10, 8)
		name = strconv.FormatUint(24*n, 10) + "h"
	}
	if length, err := time.ParseDuration(name); err == nil && length > 0 && length <= longest {
		return length
	}
	return 0
}
