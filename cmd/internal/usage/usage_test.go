package usage

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// story writes a session in which a cached token costs 1, a fresh one 10 and one of output 50.
type story struct {
	now     schema.Time
	model   string
	events  []*schema.Event
	charges map[string]spend.Charge
	total   spend.Sum
}

func price(t schema.Tokens) spend.Sum {
	cost := prices.Money(t.CacheRead + 10*(t.Input+t.CacheWrite) + 50*t.Output)
	return spend.Sum{Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite, Cost: cost}
}

func newStory() *story { return &story{model: "large", charges: map[string]spend.Charge{}} }

func (s *story) event(kind schema.Kind) *schema.Event {
	s.now = s.now.Add(time.Second)
	e := &schema.Event{Header: schema.Header{Kind: kind, Time: s.now, Session: "s", Source: schema.SourceTranscript}}
	s.events = append(s.events, e)
	return e
}

func (s *story) request(t schema.Tokens) {
	id := strconv.Itoa(len(s.events))
	s.event(schema.UsageRequest).Facts.Usage = &schema.Usage{Request: id}
	s.charges[id] = spend.Charge{Session: "s", Time: s.now, Model: s.model, Tokens: t, Admitted: true, Price: price}
	s.total.Input += t.Sum()
	s.total.Cost += price(t).Cost
}

func (s *story) ask(read, write int64) { s.request(schema.Tokens{CacheRead: read, CacheWrite: write}) }

func (s *story) read(file string, bytes int64) *schema.Event {
	e := s.event(schema.ToolAfter)
	e.Facts.Tool = &schema.Tool{Name: "Read", Class: schema.ToolRead, Files: []schema.File{{Path: file}}, OutputBytes: bytes}
	e.Text.Output = "text"
	return e
}

func (s *story) report(by Grouping) Report {
	analysis := New(by)
	analysis.Add(&Session{Events: s.events, Charge: func(_ schema.Provider, id string) (spend.Charge, bool) { return s.charges[id], true }})
	return analysis.Report(s.total)
}

// digest gives each row's added tokens and cost, then each miss's tokens, then each saving.
func digest(r Report) (text string) {
	for _, row := range r.Rows {
		text += fmt.Sprintf("%s=%d/%d ", row.Key, row.Added, row.USD)
	}
	for _, miss := range r.Misses {
		text += fmt.Sprintf("miss:%s=%d ", miss.Cause, miss.Tokens)
	}
	for _, saving := range r.Savings {
		text += fmt.Sprintf("save:%s=%d ", saving.Kind, saving.USD)
	}
	return text
}

func TestStories(t *testing.T) {
	for name, c := range map[string]struct {
		by   Grouping
		tell func(*story)
		want string
	}{
		"results share the growth by size": {ByFile, func(s *story) {
			s.ask(0, 9000)
			s.read("a", 2880)
			s.read("b", 8880)
			s.ask(9000, 4000)
			s.ask(13000, 0)
		}, "b=3000/33000 a=1000/11000 "},
		"a result that two sources report arrives once": {ByFile, func(s *story) {
			s.ask(0, 9000)
			s.read("a", 2880).Source = schema.SourceHook
			s.read("a", 2880)
			s.ask(9000, 1000)
		}, "a=1000/10000 "},
		"tokens that are written down after their call's result": {ByFile, func(s *story) {
			s.read("a", 2880)
			s.ask(0, 9000)
			s.read("b", 8880)
			s.ask(9000, 1000)
			s.ask(10000, 3000)
		}, "b=3000/30000 a=1000/11000 "},
		"a small result is not blamed for a large growth": {ByCause, func(s *story) {
			s.ask(0, 9000)
			s.read("a", 120)
			s.ask(9000, 5000)
		}, "instructions=9000/99000 unrecorded=4900/49000 tool-results=100/1000 "},
		"a second read, and a large one": {ByFile, func(s *story) {
			s.ask(0, 9000)
			s.read("a", 18000)
			s.ask(9000, 6000)
			s.read("a", 18000)
			s.ask(15000, 6000)
		}, "a=12000/126000 save:repeated-reads=60000 save:large-results=11000 "},
		"what harness said": {ByCause, func(s *story) {
			s.event(schema.SessionStart).Facts.Decision = &schema.Decision{Verdict: schema.Context, TextChars: 2880}
			s.ask(0, 9000)
		}, "instructions=8000/80000 harness=1000/10000 "},
		"misses": {ByFile, func(s *story) {
			s.ask(0, 9000)
			s.model = "small"
			s.ask(0, 9000)
			s.ask(1000, 8000)
			s.event(schema.CompactAfter)
			s.ask(0, 3000)
		}, "miss:model-change=9000 miss:unknown=8000 miss:compaction=3000 save:model-changes=81000 "},
		"an hour's cache outlasts a short pause": {ByFile, func(s *story) {
			s.request(schema.Tokens{CacheWrite: 9000, CacheWriteHour: 9000})
			s.now = s.now.Add(10 * time.Minute)
			s.ask(0, 9000)
			s.now = s.now.Add(10 * time.Minute)
			s.ask(1000, 8000)
		}, "miss:unknown=9000 miss:pause=8000 save:pauses=72000 "},
		"a vendor without a cache misses nothing": {ByFile, func(s *story) {
			s.request(schema.Tokens{Input: 9000})
			s.request(schema.Tokens{Input: 9000})
		}, ""},
		"a title is no change of model": {ByCause, func(s *story) {
			s.ask(0, 9000)
			s.model = "small"
			s.ask(0, 300)
			s.model = "large"
			s.ask(9000, 0)
		}, "instructions=9000/99000 side-requests=0/3000 "},
		"a long context": {ByFile, func(s *story) {
			s.ask(0, 130_000)
			s.ask(130_000, 0)
		}, "save:long-contexts=30000 "},
	} {
		s := newStory()
		c.tell(s)
		if got := digest(s.report(c.by)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestEveryTokenOfEveryRequestHasACause(t *testing.T) {
	for seed := range uint64(300) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newStory()
		some := func() int64 { return random.Int64N(1 << random.IntN(18)) }
		for range 60 {
			switch random.IntN(8) {
			case 0:
				s.event(schema.CompactAfter)
			case 1:
				s.model = strconv.Itoa(random.IntN(2))
			case 2, 3, 4:
				s.read(strconv.Itoa(random.IntN(3)), some())
			default:
				s.request(schema.Tokens{Input: some(), Output: some(), CacheRead: some(), CacheWrite: some()})
			}
		}
		report := s.report(ByCause)
		for _, row := range report.Rows {
			// A difference of less than a cent would go to output, as rounding.
			rounded := row.Key == causeOutput && row.USD != prices.Money(50*row.Tokens)
			if row.Key == causeNotItemised || row.Tokens < 0 || row.USD < 0 || rounded {
				t.Fatalf("seed %d: %s", seed, digest(report))
			}
		}
	}
}
