package pages

import (
	"fmt"
	"slices"
	"time"

	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// Spend is what some days cost.
type Spend struct {
	Days     []string    `json:"days"`
	Series   []Series    `json:"series"`
	Models   []spend.Row `json:"models"`
	Projects []spend.Row `json:"projects"`
	Total    spend.Sum   `json:"total"`
	Windows  []Meter     `json:"windows"`
}

// A Series is the cost of one model, project or provider on each day.
type Series struct {
	Key   string         `json:"key"`
	Costs []prices.Money `json:"cost_usd"`
}

// A Meter is how much of a limit is used.
type Meter struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// Percent is nil when it is not known.
	Percent *int        `json:"percent"`
	Resets  schema.Time `json:"resets"`
}

// mostSeries is how many a chart can tell apart; the rest are added together.
const mostSeries = 5

// Spend reports on the last few days, this one included, with a series for each model, project or provider.
func (b Board) Spend(days int, by spend.Grouping) Spend {
	year, month, day := b.At.Std().In(b.Zone).Date()
	query := spend.Query{Zone: b.Zone, From: spend.Midnight(year, month, day-days+1, b.Zone), To: spend.Midnight(year, month, day+1, b.Zone)}
	report := func(grouping spend.Grouping, filter spend.Filter) spend.Report {
		query.By, query.Filter = grouping, filter
		return spend.Summarise(b.Views, b.Prices, query)
	}
	models := report(spend.ByModel, spend.Filter{})
	page := Spend{Models: models.Rows, Projects: report(spend.ByProject, spend.Filter{}).Rows, Total: models.Total, Windows: b.windows()}
	for ago := days - 1; ago >= 0; ago-- {
		page.Days = append(page.Days, time.Date(year, month, day-ago, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}

	daily := func(key string, filter spend.Filter) Series {
		series := Series{Key: key, Costs: make([]prices.Money, days)}
		for _, row := range report(spend.ByDay, filter).Rows {
			if i, found := slices.BinarySearch(page.Days, row.Key); found {
				series.Costs[i] = row.Spent()
			}
		}
		return series
	}
	rows := page.Models
	switch by {
	case spend.ByProject:
		rows = page.Projects
	case spend.ByProvider:
		rows = report(by, spend.Filter{}).Rows
	}
	rest := daily("other", spend.Filter{})
	for _, row := range rows {
		if row.Spent() == 0 || len(page.Series) == mostSeries {
			break
		}
		series := daily(row.Key, b.filterFor(by, &row))
		for i, cost := range series.Costs {
			rest.Costs[i] -= cost
		}
		page.Series = append(page.Series, series)
	}
	if slices.Max(rest.Costs) > 0 {
		page.Series = append(page.Series, rest)
	}
	return page
}

func (b Board) filterFor(by spend.Grouping, row *spend.Row) spend.Filter {
	switch by {
	case spend.ByProject:
		return spend.Filter{Projects: projects.IDs(b.Views, row.ID)}
	case spend.ByProvider:
		return spend.Filter{Provider: schema.Provider(row.Key)}
	default:
		return spend.Filter{Model: row.Key}
	}
}

func (b Board) windows() []Meter {
	var meters []Meter
	for _, w := range spend.Windows(b.Views, b.At) {
		meter := Meter{Title: fmt.Sprintf("%s, %s window", w.Provider, w.Limit.Name), Percent: w.Limit.UsedPercent, Resets: w.Limit.Resets}
		if w.Limit.Exhausted {
			meter.Detail, meter.Percent = "used up", new(100)
		}
		meters = append(meters, meter)
	}
	return meters
}
