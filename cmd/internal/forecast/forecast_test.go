package forecast

import (
	"testing"
	"time"

	"github.com/harness/harness/projections/budgets"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

var now = schema.At(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC))

// steady is a request of ten cents every so many minutes, from first minutes ago until last.
func steady(first, last, every int) Meter {
	return func(from, to schema.Time) (sum spend.Sum) {
		for ago := first; ago > last; ago -= every {
			if at := now.Add(-time.Duration(ago) * time.Minute); at >= from && at < to {
				sum.Requests++
				sum.Cost += 10 * prices.Cent
			}
		}
		return sum
	}
}

func said(f Forecast, found bool) string {
	if !found {
		return ""
	}
	return f.String()
}

func TestBudget(t *testing.T) {
	for name, c := range map[string]struct {
		meter Meter
		left  prices.Money
		want  string
	}{
		"six dollars an hour":   {steady(300, 0, 1), 9, "day budget runs out in ~1h30m"},
		"begun within the hour": {steady(30, 0, 1), 3, "day budget runs out in ~30m"},
		"lasts until it resets": {steady(300, 0, 1), 80, ""},
		"spent already":         {steady(300, 0, 1), 0, ""},
		"work has stopped":      {steady(300, 20, 1), 1, ""},
		"too few requests":      {steady(300, 0, 10), 1, ""},
	} {
		standing := budgets.Standing{Scope: schema.BudgetDay, Limit: 100 * prices.Dollar, Spent: (100 - c.left) * prices.Dollar}
		if got := said(Budget(standing, c.meter, now, now.Add(12*time.Hour))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		window      string
		used        int
		age, resets time.Duration
		meter       Meter
		want        string
	}{
		"half in two hours":     {"5h", 50, 0, 3 * time.Hour, steady(120, 0, 1), "5h limit runs out in ~2h00m"},
		"a burst after a lull":  {"5h", 50, 0, 2 * time.Hour, steady(30, 0, 1), "5h limit runs out in ~30m"},
		"a week":                {"7d", 50, 0, 120 * time.Hour, steady(48*60, 0, 5), "7d limit runs out in ~48h"},
		"a burst by API key":    {"5h", 50, 0, 3 * time.Hour, steady(120, 0, 1).Without(steady(30, 0, 1)), ""},
		"resets first":          {"5h", 20, 0, 3 * time.Hour, steady(120, 0, 1), ""},
		"an old reading":        {"5h", 50, time.Hour, 3 * time.Hour, steady(120, 0, 1), ""},
		"hardly used":           {"5h", 9, 0, 285 * time.Minute, steady(15, 0, 1), ""},
		"used somewhere unseen": {"5h", 50, 0, 3 * time.Hour, steady(0, 0, 1), ""},
		"no length":             {"overage", 50, 0, 3 * time.Hour, steady(120, 0, 1), ""},
		"a senseless reset":     {"5h", 50, 0, 900 * time.Hour, steady(120, 0, 1), ""},
	} {
		window := spend.Window{Seen: now.Add(-c.age), Limit: schema.PlanWindow{Name: c.window, UsedPercent: &c.used, Resets: now.Add(c.resets)}}
		if got := said(Plan(window, c.meter, now)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMeterWithoutAPartCountsAnEstimateOnce(t *testing.T) {
	t.Parallel()
	all := Meter(func(_, _ schema.Time) spend.Sum { return spend.Sum{Cost: 5, Estimated: 30} })
	part := func(_, _ schema.Time) spend.Sum { return spend.Sum{Cost: 1, Estimated: 10} }
	if spent := all.Without(part)(0, 1).Spent(); spent != 24 {
		t.Errorf("got %d, want 24", spent)
	}
}
