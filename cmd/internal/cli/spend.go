package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/calendar"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
)

func (a *app) spendCommand() *cobra.Command {
	request := api.SpendRequest{By: spend.ByDay}
	var asCSV bool
	cmd := &cobra.Command{
		Use: "spend", GroupID: groupWatch,
		Short: "Show tokens and dollars",
		Long:  "Shows the tokens that agents used and what they cost at list prices: all projects and all time, unless narrowed.",
		Example: "  harness spend --since 7d\n  harness spend --by model --project . --since 2026-03\n" +
			"  harness spend --by session --csv > sessions.csv",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asCSV && a.json {
				return api.Usagef("choose one of --csv and --json")
			}
			request.Zone = cmp.Or(request.Zone, a.zoneName)
			zone, err := calendar.LoadZone(request.Zone)
			if err != nil {
				return api.Usagef("%v", err)
			}
			report, err := api.Spend.Call(cmd.Context(), a.client, request)
			if err != nil {
				return err
			}
			a.warnOfPrices(report.PricesProblem)
			if asCSV {
				return writeSpendCSV(a.stdout, report.Report)
			}
			narrowed := request != api.SpendRequest{By: request.By, Zone: request.Zone}
			return present(a, report, func(s *show.Screen, report api.SpendReport) { drawSpend(s, report, zone, narrowed) })
		},
	}
	flags := cmd.Flags()
	addEnumFlag(cmd, &request.By, "by", "one row for each `GROUP` (a block is five hours)", spend.Groupings()...)
	flags.StringVar(&request.Since, "since", "", "from this `TIME`: "+calendar.TimeForms)
	flags.StringVar(&request.Until, "until", "", "up to this `TIME`, including all of a day or month")
	flags.StringVar(&request.Zone, "tz", "", "count days in this `ZONE`, such as Asia/Tokyo or +05:30 (default: the local one)")
	flags.StringVar(&request.Project, "project", "", "only this project: its `NAME`, remote or id, or . for the current one")
	flags.StringVar(&request.Session, "session", "", "only the session with this `ID`, or the start of it")
	addProviderFlag(cmd, &request.Provider)
	flags.StringVar(&request.Model, "model", "", "only this `MODEL`")
	flags.StringVar(&request.Branch, "branch", "", "only this `BRANCH`")
	flags.StringVar(&request.Origin, "origin", "", "only this `MACHINE`: its host name or id, or . for this one")
	addEnumFlag(cmd, &request.Billing, "billing", "only this `WAY` of paying",
		schema.BillingAPIKey, schema.BillingSubscription, schema.BillingUnknown)
	flags.BoolVar(&asCSV, "csv", false, "print CSV")
	return a.withAt(cmd)
}

func (a *app) warnOfPrices(problem string) {
	if problem != "" {
		fmt.Fprintln(a.stderr, "harness: a price file was left out:", show.Text(problem))
	}
}

func drawSpend(s *show.Screen, report api.SpendReport, zone *time.Location, narrowed bool) {
	switch {
	case len(report.Rows) > 0:
		drawSpendTable(s, report.Report)
	case narrowed:
		s.Linef("No spend matches.")
	default:
		s.Linef("No spend yet. `harness import` reads the history that your agents have kept.")
	}
	var notes []string
	billingKnown := slices.ContainsFunc(report.Billing, func(row spend.Row) bool { return row.Key != string(schema.BillingUnknown) })
	if billingKnown && report.By != spend.ByBilling {
		notes = append(notes, billingNote(report.Billing))
	}
	if report.Total.Unpriced > 0 {
		notes = append(notes, fmt.Sprintf("Unpriced: %s of %s. To price them, see `harness prices --help`.",
			show.Plural(report.Total.Unpriced, "token"), strings.Join(report.UnpricedModels, ", ")))
	}
	for _, window := range report.Windows {
		notes = append(notes, fmt.Sprintf("Plan of %s: %s, resets %s (as of %s).", window.Provider, windowUse(window.Limit),
			window.Limit.Resets.Std().In(zone).Format("Mon 2 Jan 15:04"), show.Ago(report.Now.Sub(window.Seen))))
	}
	if len(notes) > 0 {
		s.Linef("")
	}
	for _, note := range notes {
		s.Linef("%s", show.Line(note))
	}
}

func drawSpendTable(s *show.Screen, report spend.Report) {
	byID := report.By == spend.BySession || report.By == spend.ByOrigin
	labelled := slices.ContainsFunc(report.Rows, func(row spend.Row) bool { return row.Label != "" })
	cells := func(key, label string, figures ...string) []string {
		if labelled {
			return append([]string{key, label}, figures...)
		}
		return append([]string{key}, figures...)
	}
	var rows [][]string
	for _, row := range append(slices.Clip(report.Rows), spend.Row{Key: "Total", Sum: report.Total}) {
		if byID {
			row.Key = show.ShortID(row.Key)
		}
		rows = append(rows, cells(row.Key, row.Label, show.Count(row.Requests), show.Count(row.Input), show.Count(row.Output),
			show.Count(row.CacheRead), show.Count(row.CacheWrite), costText(row.Sum)))
	}
	heading := strings.ToUpper(string(report.By))
	if byID {
		heading = "=" + heading
	}
	s.Table(cells(heading, "", ">REQUESTS", ">INPUT", ">OUTPUT", ">CACHE READ", ">CACHE WRITE", ">COST"), rows)
}

// costText never shows tokens without a price as free.
func costText(sum spend.Sum) string {
	switch {
	case sum.Unpriced == 0:
		return sum.Cost.String()
	case sum.Unpriced == sum.Tokens():
		return "unpriced"
	}
	return sum.Cost.String() + "+"
}

func billingNote(ways []spend.Row) string {
	words := map[schema.Billing]string{
		schema.BillingAPIKey: "by API key", schema.BillingSubscription: "on a subscription (at list prices)",
		schema.BillingUnknown: "of unknown billing",
	}
	parts := make([]string, len(ways))
	for i, way := range ways {
		parts[i] = costText(way.Sum) + " " + words[schema.Billing(way.Key)]
	}
	return "Billing: " + strings.Join(parts, ", ") + "."
}

func windowUse(window schema.PlanWindow) string {
	switch {
	case window.Exhausted:
		return window.Name + " limit reached"
	case window.UsedPercent != nil:
		return fmt.Sprintf("%s %d%% used", window.Name, *window.UsedPercent)
	}
	return window.Name + " window"
}

// writeSpendCSV has no row for the total, so that a spreadsheet can sum its columns.
func writeSpendCSV(out io.Writer, report spend.Report) error {
	records := [][]string{{
		string(report.By), "requests", "input_tokens", "output_tokens", "cache_read_tokens",
		"cache_write_tokens", "cost_usd", "unpriced_tokens", "label",
	}}
	for _, row := range report.Rows {
		record := []string{show.Cell(row.Key)}
		for _, count := range []int64{row.Requests, row.Input, row.Output, row.CacheRead, row.CacheWrite} {
			record = append(record, strconv.FormatInt(count, 10))
		}
		cost := row.Cost.Decimal()
		if row.Unpriced > 0 && row.Unpriced == row.Tokens() {
			cost = ""
		}
		records = append(records, append(record, cost, strconv.FormatInt(row.Unpriced, 10), show.Cell(row.Label)))
	}
	return csv.NewWriter(out).WriteAll(records)
}
