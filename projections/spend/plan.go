package spend

import (
	"cmp"
	"slices"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// evidence says how a session was paid for, from some quarter on.
type evidence struct {
	From    quarter
	Billing schema.Billing
}

// Window is the best reading of one of a subscription's limits.
type Window struct {
	Origin   string            `json:"origin"`
	Provider schema.Provider   `json:"provider"`
	Seen     schema.Time       `json:"seen"`
	Limit    schema.PlanWindow `json:"limit"`
}

var (
	billing = projections.NewTable[[]evidence](name, "billing")
	windows = projections.NewTable[Window](name, "window")
)

func foldPlan(w *projections.Writer, e *schema.Event) {
	if way := e.Facts.Billing; e.Session != "" && (way == schema.BillingAPIKey || way == schema.BillingSubscription) {
		all, _ := billing.Get(w, e.Session)
		from := quarterOf(e.Time)
		at, found := slices.BinarySearchFunc(all, from, func(known evidence, q quarter) int { return cmp.Compare(known.From, q) })
		if !found {
			all = slices.Insert(all, at, evidence{from, way})
		} else if way == schema.BillingAPIKey {
			// In doubt, assume that it costs money.
			all[at].Billing = way
		}
		billing.Put(w, e.Session, all)
	}
	for _, limit := range e.Facts.Windows {
		key := projections.Key(e.Origin, string(e.Provider), limit.Name)
		reading := Window{Origin: e.Origin, Provider: e.Provider, Seen: e.Time, Limit: limit}
		if known, _ := windows.Get(w, key); limit.Resets > e.Time && reading.outranks(known) {
			windows.Put(w, key, reading)
		}
	}
}

// plausible is false for a reset that is further off than the longest limit, which is a month.
func (w Window) plausible() bool {
	const longest = 32 * 24 * time.Hour
	return w.Limit.Resets.Sub(w.Seen) <= longest
}

// outranks prefers the later window and, since use only grows within one, the higher figure.
// The latest report is not the best, because an idle session goes on repeating what it last heard.
func (w Window) outranks(known Window) bool {
	if known.Limit.Resets > w.Seen && w.plausible() != known.plausible() {
		return w.plausible()
	}
	// Some clients give the reset as a time left, so it wanders a little.
	const wander = 10 * time.Minute
	if later := w.Limit.Resets.Sub(known.Limit.Resets); later.Abs() > wander {
		return later > 0
	}
	return cmp.Or(cmp.Compare(w.used(), known.used()), cmp.Compare(w.Seen, known.Seen)) >= 0
}

func (w Window) used() int {
	switch {
	case w.Limit.Exhausted:
		return 100
	case w.Limit.UsedPercent == nil:
		return -1
	}
	return *w.Limit.UsedPercent
}

// billingAt takes the last evidence up to q, or else the first after it.
func billingAt(all []evidence, q quarter) schema.Billing {
	for i := len(all) - 1; i >= 0; i-- {
		if all[i].From <= q || i == 0 {
			return all[i].Billing
		}
	}
	return schema.BillingUnknown
}

// Windows lists the limits that have not been reset since they were reported.
func Windows(r projections.Reader, now schema.Time) []Window {
	var open []Window
	for _, window := range windows.Scan(r, "") {
		if window.Limit.Resets > now {
			open = append(open, window)
		}
	}
	return open
}
