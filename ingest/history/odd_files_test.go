package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

const noon = "2026-04-07T12:00:00Z"

func claudeSays(session, at, message, request, model, usage string) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":%q,"timestamp":%q,"requestId":%q,"message":{"id":%q,"model":%q,"usage":{%s}}}`+"\n",
		session, at, request, message, model, usage)
}

func claudeIsAsked(session, id string) string {
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"uuid":%q,"timestamp":%q,"message":{"content":"Go on"}}`+"\n", session, id, noon)
}

func codexThread(id, at, source string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":"session_meta","payload":{"id":%q,"source":%s}}`+"\n", at, id, source) +
		`{"type":"turn_context","payload":{"model":"gpt-5"}}` + "\n"
}

func codexCounts(at string, input int) string {
	const line = `{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d}}}}`
	return fmt.Sprintf(line+"\n", at, input)
}

func TestOddFilesAreCountedAndPriced(t *testing.T) {
	const sonnet, million, later = "claude-sonnet-4-6", `"input_tokens":1000000`, "2026-04-07T13:00:00Z"
	const spawned = `{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}`
	relay := func(session, minute string) string {
		return claudeSays(session, "2026-04-07T12:"+minute+":00Z", "proxy", "", sonnet, million)
	}
	withID, withoutID := claudeSays("s", noon, "msg_a", "req_a", sonnet, million), claudeSays("s", noon, "msg_a", "", sonnet, million)
	search := func(action string) string {
		return `{"type":"response_item","payload":{"type":"web_search_call","action":{"type":"` + action + `"}}}` + "\n"
	}
	geminiSearch := func(status string) string {
		return `{"type":"gemini","id":"g","timestamp":"` + noon + `","model":"gemini-3.5-flash","tokens":{"input":1000000},` +
			`"toolCalls":[{"id":"c","name":"google_web_search","status":"` + status + `"}]}` + "\n"
	}
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"an advisor": {[]string{claudeSays("s", noon, "m", "r", sonnet, million+`,"iterations":[{"type":"message",`+million+`},`+
			`{"type":"advisor_message","model":"claude-opus-4-8","output_tokens":1000000}]`)}, "2 requests, $28 + $0"},
		"fast mode in a region": {
			[]string{claudeSays("s", noon, "m", "r", "claude-opus-5-6", million+`,"speed":"fast","inference_geo":"us"`)}, "1 requests, $8.8 + $0",
		},
		"a gateway's one id": {
			[]string{relay("s", "01") + relay("s", "02") + claudeIsAsked("s", "1") + relay("s", "03"), relay("t", "04")}, "3 requests, $9 + $0",
		},
		"a copy without the request's id":      {[]string{withID + withoutID}, "1 requests, $3 + $0"},
		"an original without the request's id": {[]string{withoutID + withID}, "1 requests, $3 + $0"},
		"a spawned thread that replays its parent": {[]string{
			codexThread("p", noon, `"cli"`) + codexCounts(noon, 100_000),
			codexThread("c", later, spawned) + codexCounts(later, 100_000) + codexCounts("2026-04-07T13:00:09Z", 140_000),
		}, "2 requests, $0.175 + $0"},
		"a spawned thread that happens to match its parent": {[]string{
			codexThread("p", noon, `"cli"`) + codexCounts(noon, 100_000),
			codexThread("c", later, spawned) + codexCounts("2026-04-07T13:00:09Z", 100_000),
		}, "2 requests, $0.25 + $0"},
		"Codex's searches": {[]string{
			codexThread("p", noon, `"cli"`) + search("search") + search("open_page") + codexCounts(noon, 100_000) + codexCounts(later, 200_000),
		}, "2 requests, $0.26 + $0"},
		"Gemini's searches":       {[]string{geminiSearch("executing") + geminiSearch("success")}, "1 requests, $1.514 + $0"},
		"a model without a price": {[]string{claudeSays("s", noon, "m", "r", "claude-sonnet-9", `"input_tokens":100000`)}, "1 requests, $0 + $0.3"},
		"the client's own cost": {[]string{
			claudeSays("s", noon, "m", "r", "claude-sonnet-9", million) +
				`{"type":"cost-state","sessionId":"s","modelUsage":{"claude-sonnet-9":{"inputTokens":1500000,"costUSD":0.75}}}` + "\n",
		}, "1 requests, $0.75 + $0"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			for i, text := range c.files {
				h.put(fmt.Sprintf("%d.jsonl", i), text)
			}
			h.importing(h.dir)
			sum := h.spent()
			if got := fmt.Sprintf("%d requests, $%s + $%s", sum.Requests, sum.Cost.Decimal(), sum.Estimated.Decimal()); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAnOddLineLosesNothingAndMovesNothingToToday(t *testing.T) {
	says := func(id, at string) string { return claudeSays("s", at, id, "r", "m", `"output_tokens":1`) }
	a, b := says("a", noon), says("b", noon)
	for name, c := range map[string]struct {
		text     string
		badLines int64
	}{
		"two records on a line":       {strings.TrimSpace(a) + b, 0},
		"a record after half of one":  {a + a[:30] + b, 1},
		"half a record after a whole": {strings.TrimSpace(a) + b[:30] + "\n" + b, 1},
		"rubbish last":                {a + b + "rubbish\n", 1},
		"a zone without a colon":      {says("a", "2026-04-07T12:00:00+0000") + says("b", "2026-04-07 12:00:00"), 0},
		"the year 1 first":            {says("a", "0001-01-01T00:00:00Z") + b, 0},
		"the year 1970 first":         {says("a", "1970-01-01T00:00:00Z") + b, 0},
		"the year 9999 last":          {a + says("b", "9999-12-31T00:00:00Z"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			if result := h.importing(h.put("s.jsonl", c.text)); result.BadLines != c.badLines {
				t.Errorf("%d bad lines, want %d", result.BadLines, c.badLines)
			}
			h.read(func(views projections.Reader) {
				days := spend.Summarise(views, prices.Builtin(), spend.Query{By: spend.ByDay, Zone: time.UTC}).Rows
				if len(days) != 1 || days[0].Key != noon[:10] || days[0].Output != 2 {
					t.Errorf("want two tokens on %s, got %+v", noon, days)
				}
				if all := sessions.List(views, sessions.Filter{}); len(all) != 1 || all[0].Last.Std().UTC().Format(time.RFC3339) != noon {
					t.Errorf("want one session that ends at %s, got %+v", noon, all)
				}
			})
		})
	}
}

func TestAFileWithOnlySenselessTimesSaysSo(t *testing.T) {
	h := newHome(t)
	h.importing(h.put("s.jsonl", claudeSays("s", "9999-01-01T00:00:00Z", "m", "r", "m", `"output_tokens":5`)))
	h.wantOutput("after the import", 5)
	if said := h.events(schema.InputRejected); len(said) != 1 || !strings.Contains(said[0].Text.Message, "time makes no sense") {
		t.Errorf("the import said %+v", said)
	}
}

func TestPlanLimitsKeepTheBestReading(t *testing.T) {
	start, _ := time.Parse(time.RFC3339, noon)
	type reading struct {
		used     string
		resetsIn time.Duration
	}
	for name, c := range map[string]struct {
		readings []reading
		want     string
	}{
		"an idle session's lower figure": {[]reading{{"80", time.Hour}, {"12", time.Hour}}, "80 false 0s"},
		"an idle session's old window":   {[]reading{{"5", 5 * time.Hour}, {"90", time.Hour}}, "5 false 0s"},
		"a new window":                   {[]reading{{"90", time.Hour}, {"5", 5 * time.Hour}}, "5 false 1m0s"},
		"nearly all":                     {[]reading{{"99.6", time.Hour}}, "99 false 0s"},
		"all":                            {[]reading{{"100", time.Hour}}, "100 true 0s"},
		"senseless figures": {
			[]reading{{"40", time.Hour}, {"1790000000", time.Hour}, {"-3", 2 * time.Hour}, {"null", 2 * time.Hour}, {"1", 9000 * time.Hour}},
			"40 false 0s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			const line = `{"timestamp":%q,"type":"event_msg","payload":{"type":"token_count",` +
				`"rate_limits":{"primary":{"used_percent":%s,"window_minutes":300,"resets_at":%d}}}}` + "\n"
			text := codexThread("p", noon, `"cli"`)
			for i, r := range c.readings {
				text += fmt.Sprintf(line, start.Add(time.Duration(i)*time.Minute).Format(time.RFC3339), r.used, start.Add(r.resetsIn).Unix())
			}
			h.importing(h.put("p.jsonl", text))
			h.read(func(views projections.Reader) {
				w := spend.Windows(views, schema.At(start))[0]
				if got := fmt.Sprint(*w.Limit.UsedPercent, w.Limit.Exhausted, w.Seen.Sub(schema.At(start))); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestDesktopAndSandboxedSessionsAreFound(t *testing.T) {
	for name, dir := range map[schema.Provider]string{
		schema.Claude: "Library/Application Support/Claude/local-agent-mode-sessions/account/team/local_1/.claude/projects",
		schema.Gemini: ".cache/.gemini/tmp/shop/chats",
	} {
		userHome := t.TempDir()
		want := filepath.Join(userHome, dir)
		check(os.MkdirAll(want, 0o700))
		if roots := registry.Find(name).Sources.Roots(userHome, func(string) string { return "" }); !slices.Contains(roots, want) {
			t.Errorf("%s is not among %v", want, roots)
		}
	}
}
