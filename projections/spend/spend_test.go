package spend_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func at(text string) schema.Time { return schema.At(must(time.Parse("2006-01-02T15:04", text))) }

const monday, tuesday = "2026-03-02T12:00", "2026-03-03T12:00"

func event(session, when string) schema.Event {
	e := schema.Event{Header: schema.Header{Origin: "a", Source: schema.SourceTranscript, Provider: schema.Claude, Session: session, Time: at(when)}}
	e.Facts.SessionName = session
	return e
}

func request(session, when, id, model string, output int64) schema.Event {
	e := event(session, when)
	e.Kind, e.Facts.Model, e.Facts.Usage = schema.UsageRequest, model, &schema.Usage{Request: id, Tokens: schema.Tokens{Output: output}}
	return e
}

func total(session, when, model string, output int64, options ...func(*schema.Event)) schema.Event {
	e := event(session, when)
	e.Kind, e.Facts.Totals = schema.UsageTotal, []schema.Total{{Model: model, Tokens: schema.Tokens{Output: output}}}
	for _, option := range options {
		option(&e)
	}
	return e
}

func before(output int64) func(*schema.Event) {
	return func(e *schema.Event) { e.Facts.Totals[0].Before = &schema.Tokens{Output: output} }
}

func part(source schema.Source, name string) func(*schema.Event) {
	return func(e *schema.Event) { e.Source, e.Facts.Totals[0].Part = source, name }
}

// folded applies events, flushing where flush says so.
func folded(t testing.TB, events []schema.Event, flush func() bool) *projections.Snapshot {
	t.Helper()
	store := must(projections.Open("", spend.View))
	for _, e := range events {
		e.Position = store.Position(e.Origin) + 1
		if store.Apply(&e); flush != nil && flush() {
			if err := store.Flush(); err != nil {
				t.Fatal(err)
			}
		}
	}
	views := must(store.Snapshot())
	if faults := projections.Faults(views, []projections.View{spend.View}); len(faults) > 0 {
		t.Fatal(faults)
	}
	t.Cleanup(func() {
		if err := views.Close(); err != nil {
			t.Error(err)
		}
		if err := store.Discard(); err != nil {
			t.Error(err)
		}
	})
	return views
}

func outputs(views projections.Reader, query spend.Query) string {
	if query.Zone == nil {
		query.Zone = time.UTC
	}
	var rows []string
	for _, row := range spend.Summarise(views, prices.Builtin(), query).Rows {
		rows = append(rows, fmt.Sprint(row.Key, "=", row.Output))
	}
	return strings.Join(rows, " ")
}

func TestTotalsAddOnlyTheirExcess(t *testing.T) {
	started := event("s", monday)
	started.Kind, started.Facts.Model = schema.SessionStart, "m"
	for why, c := range map[string]struct {
		events []schema.Event
		by     spend.Grouping
		want   string
	}{
		"over itemised requests": {
			[]schema.Event{request("s", monday, "1", "m", 100), total("s", monday, "m", 130), total("s", monday, "m", 130)}, spend.ByModel, "m=130"},
		"never less than nothing": {
			[]schema.Event{request("s", monday, "1", "m", 100), total("s", monday, "m", 40)}, spend.ByModel, "m=100"},
		"on the day that each rise is seen": {
			[]schema.Event{total("s", monday, "m", 100), total("s", tuesday, "m", 130)}, spend.ByDay, "2026-03-02=100 2026-03-03=30"},
		"beyond what a fork inherited": {
			[]schema.Event{total("p", monday, "m", 100, before(0)), total("f", tuesday, "m", 130, before(100))}, spend.BySession, "p=100 f=30"},
		"beyond what a fork copied": {
			[]schema.Event{request("p", monday, "1", "m", 100), request("f", tuesday, "1", "m", 100), total("f", tuesday, "m", 130)}, spend.BySession, "p=100 f=30"},
		"under another name of the model": {
			[]schema.Event{request("s", monday, "1", "m-20260101", 100), total("s", monday, "m", 130)}, spend.ByModel, "m-20260101=100 m=30"},
		"for a model that no request names": {
			[]schema.Event{request("s", monday, "1", "m", 100), total("s", monday, "m", 100), total("s", monday, "side", 7)}, spend.ByModel, "m=100 side=7"},
		"of all models, under the session's": {
			[]schema.Event{started, request("s", monday, "1", "other", 100), total("s", monday, "", 130)}, spend.ByModel, "other=100 m=30"},
		"with the parts of one source adding up": {
			[]schema.Event{
				total("s", monday, "m", 100, part(schema.SourceStream, "x")), total("s", monday, "m", 30, part(schema.SourceStream, "y")),
				total("s", monday, "m", 120, part(schema.SourceHook, "z")), request("s", monday, "1", "m", 60),
			}, spend.ByModel, "m=130"},
	} {
		for range 2 {
			if got := outputs(folded(t, c.events, nil), spend.Query{By: c.by}); got != c.want {
				t.Errorf("%s: got %s, want %s", why, got, c.want)
			}
			slices.Reverse(c.events)
		}
	}
}

func randomEvent(random *rand.Rand) schema.Event {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	session, when, model := pick("p", "f", "g"), pick(monday, tuesday, "2026-03-02T12:20"), pick("gpt-5", "gpt-5.4", "")
	e := request(session, when, pick("1", "2", "3", "4"), model, random.Int64N(50))
	e.Facts.Usage.Tokens.Input = random.Int64N(3) * 150_000
	switch random.IntN(6) {
	case 0:
		e = total(session, when, model, random.Int64N(8)*40, before(random.Int64N(3)*40))
	case 1:
		e = total(session, when, model, random.Int64N(100), part("", pick("x", "y")))
	case 2:
		e = event(session, when)
		e.Kind, e.Facts.Model, e.Facts.Billing = schema.PromptSubmit, model, schema.Billing(pick("api-key", "subscription"))
	}
	e.Origin, e.Project, e.Source = pick("a", "b"), pick("shop", "site", ""), schema.Source(pick("transcript", "stream", "hook"))
	e.Facts.Git = &schema.Git{Branch: pick("main", "")}
	return e
}

func TestOrderAndRepeatsLeaveNoTrace(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []schema.Event
		for range 5 + random.IntN(40) {
			events = append(events, randomEvent(random))
		}
		views := folded(t, events, nil)
		events = append(events, events[:len(events)/2]...)
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		if key := views.FirstDifference(folded(t, events, func() bool { return random.IntN(4) == 0 })); key != "" {
			t.Fatalf("seed %d: another order changes %s", seed, key)
		}

		whole := spend.Between(views, prices.Builtin(), at("2026-03-01T00:00"), at("2026-03-05T00:00"), spend.Filter{})
		for _, by := range spend.Groupings() {
			report := spend.Summarise(views, prices.Builtin(), spend.Query{By: by, Zone: time.UTC})
			var cost prices.Money
			for _, row := range report.Rows {
				cost += row.Cost
				if by == spend.BySession && row.Sum != spend.Session(views, prices.Builtin(), row.ID) {
					t.Fatalf("seed %d: rules and reports disagree about session %s", seed, row.Key)
				}
			}
			if report.Total != whole || cost != whole.Cost {
				t.Fatalf("seed %d: by %s the total is %+v and the rows cost %s, want %+v", seed, by, report.Total, cost, whole)
			}
		}
	}
}

func TestRowsOfTime(t *testing.T) {
	var events []schema.Event
	for i, when := range []string{"2026-02-28T18:10", "2026-02-28T18:20", "2026-02-28T22:59", "2026-02-28T23:00", "2026-03-02T00:00"} {
		events = append(events, request("s", when, when, "m", 1<<i))
	}
	views := folded(t, events, nil)
	for _, c := range []struct {
		query spend.Query
		want  string
	}{
		{spend.Query{By: spend.ByDay, Zone: must(time.LoadLocation("Asia/Kathmandu"))}, "2026-02-28=1 2026-03-01=14 2026-03-02=16"},
		{spend.Query{By: spend.ByWeek}, "2026-02-23=15 2026-03-02=16"},
		{spend.Query{By: spend.ByMonth, Zone: must(time.LoadLocation("Europe/Paris"))}, "2026-02=7 2026-03=24"},
		{spend.Query{By: spend.ByBlock}, "2026-02-28T18:00Z=7 2026-02-28T23:00Z=8 2026-03-02T00:00Z=16"},
		{spend.Query{By: spend.ByModel, From: at("2026-02-28T18:15"), To: at("2026-03-02T00:00")}, "m=14"},
	} {
		if got := outputs(views, c.query); got != c.want {
			t.Errorf("by %s: got %s, want %s", c.query.By, got, c.want)
		}
	}
}

func TestADayWithoutAMidnight(t *testing.T) {
	// In Santiago, 6 September 2026 begins at one o'clock.
	from, to := spend.Day(at("2026-09-06T12:00"), must(time.LoadLocation("America/Santiago")))
	if from != at("2026-09-06T04:00") || to.Sub(from) != 23*time.Hour {
		t.Errorf("the day is from %s to %s", from, to)
	}
}

func TestBillingFollowsItsEvidence(t *testing.T) {
	subscribed, keyed := event("s", "2026-03-02T13:00"), event("s", tuesday)
	subscribed.Facts.Billing, keyed.Facts.Billing = schema.BillingSubscription, schema.BillingAPIKey
	views := folded(t, []schema.Event{
		request("s", monday, "1", "m", 4), subscribed, keyed, request("s", tuesday, "2", "m", 2), request("other", monday, "3", "m", 1),
	}, nil)
	if got, want := outputs(views, spend.Query{By: spend.ByBilling}), "subscription=4 api-key=2 unknown=1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if sum := spend.Between(views, prices.Builtin(), at(monday), at("2026-03-04T00:00"), spend.Filter{Billing: schema.BillingAPIKey}); sum.Output != 2 {
		t.Errorf("an API key paid for %d tokens, want 2", sum.Output)
	}
}

// BenchmarkSummarise reads as much as a gigabyte of transcripts leaves.
func BenchmarkSummarise(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	var events []schema.Event
	for session := range 1200 {
		start := at(monday).Add(time.Duration(random.IntN(90*24*60)) * time.Minute)
		for step := range 154 {
			e := request(schema.ID(fmt.Sprint(session)), monday, fmt.Sprint(session, step), "claude-sonnet-4-6", 500)
			e.Time, e.Facts.Usage.Tokens.CacheRead = start.Add(time.Duration(step)*15*time.Second), random.Int64N(150_000)
			events = append(events, e)
		}
	}
	views := folded(b, events, nil)
	for _, by := range []spend.Grouping{spend.ByDay, spend.BySession} {
		b.Run(string(by), func(b *testing.B) {
			for b.Loop() {
				spend.Summarise(views, prices.Builtin(), spend.Query{By: by, Zone: time.UTC})
			}
		})
	}
}

func TestARequestReadAgainUnderAnotherKeyCountsOnce(t *testing.T) {
	t.Parallel()
	old, again := request("s", monday, "chat-1/", "m", 7), request("s", monday, "chat-1/abc", "m", 7)
	again.Facts.Usage.Formerly = "chat-1/"
	for _, events := range [][]schema.Event{{old, again}, {again, old}, {old, again, old, again}} {
		if got := outputs(folded(t, events, nil), spend.Query{By: spend.ByModel}); got != "m=7" {
			t.Errorf("got %s, want m=7", got)
		}
	}
}
