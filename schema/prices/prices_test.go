package prices_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

func day(t *testing.T, text string) schema.Time {
	t.Helper()
	at, err := time.Parse(time.DateOnly, text)
	if err != nil {
		t.Fatal(err)
	}
	return schema.At(at)
}

func cost(table *prices.Table, model string, at schema.Time, service string, tokens schema.Tokens) string {
	rate := table.Find(model).Rate(at, service, prices.BandOf(tokens.Prompt()))
	if rate == nil {
		return "unpriced"
	}
	return rate.Cost(tokens).Decimal()
}

func TestBuiltinRates(t *testing.T) {
	long := schema.Tokens{Input: 1_000_000}
	for _, c := range []struct {
		why, model, day, service string
		tokens                   schema.Tokens
		want                     string
	}{
		{"cached input", "gpt-5", "2026-12-01", "", schema.Tokens{Input: 20_000, CacheRead: 80_000, Output: 1000}, "0.045"},
		{"reasoning is within output", "gpt-5", "2026-12-01", "", schema.Tokens{Output: 200, Reasoning: 50}, "0.002"},
		{"one-hour writes", "claude-sonnet-4-5", "2026-12-01", "", schema.Tokens{CacheWrite: 100_000, CacheWriteHour: 60_000}, "0.51"},
		{"a long prompt pays more on every token", "gpt-5.4", "2026-12-01", "", schema.Tokens{Input: 260_000, CacheRead: 20_000, Output: 1000}, "1.3325"},
		{"the edge is not above itself", "gpt-5.4", "2026-12-01", "", schema.Tokens{Input: 272_000}, "0.68"},
		{"the day before a change", "claude-sonnet-4-6", "2026-03-12", "", long, "6"},
		{"the day of a change", "claude-sonnet-4-6", "2026-03-13", "", long, "3"},
		{"a service tier", "claude-sonnet-4-6", "2026-12-01", "batch", long, "1.5"},
		{"a long prompt in a service tier", "gpt-5.4", "2026-12-01", "flex", long, "2.5"},
		{"a tier without a rate", "claude-sonnet-4-6", "2026-12-01", "priority", long, "3"},
		{"writes without a rate are input", "gpt-5", "2026-12-01", "", schema.Tokens{CacheWrite: 100_000}, "0.125"},
		{"searches", "claude-sonnet-4-6", "2026-12-01", "", schema.Tokens{Searches: 3}, "0.03"},
		{"fast mode", "claude-opus-5", "2026-11-01", "fast", schema.Tokens{Input: 100_000, Output: 10_000}, "1.5"},
		{"fast mode on the cache", "claude-fable-5-2", "2026-12-01", "fast", schema.Tokens{CacheRead: 100_000}, "0.04"},
		{"a tier before its first listing", "gpt-5.5", "2026-05-01", "priority", schema.Tokens{Input: 100_000}, "1.25"},
		{"a tier of a new model", "gpt-6.3-astra", "2026-12-01", "priority", schema.Tokens{Input: 100_000}, "1.6"},
		{"kept within a region", "claude-opus-5-6", "2026-12-01", "@us", long, "4.4"},
		{"fast and within a region", "claude-opus-5-6", "2026-12-01", "fast@us", long, "8.8"},
		{"a region of Bedrock", "us.openai.gpt-6.3-astra", "2026-12-01", "", schema.Tokens{Input: 100_000}, "0.88"},
		{"Bedrock without a prefix", "openai.gpt-5.5", "2026-12-01", "", schema.Tokens{Input: 100_000}, "0.55"},
		{"all of Bedrock", "global.anthropic.claude-opus-5-6", "2026-12-01", "", long, "4"},
		{"one surcharge only", "us.anthropic.claude-opus-5-6", "2026-12-01", "@us", long, "4.4"},
		{"no overflow", "gpt-5.5-pro", "2026-12-01", "", schema.Tokens{Output: schema.MaxTokens}, "180000000"},
	} {
		if got := cost(prices.Builtin(), c.model, day(t, c.day), c.service, c.tokens); got != c.want {
			t.Errorf("%s: %s costs %s, want %s", c.why, c.model, got, c.want)
		}
	}
}

func TestNamesMatchWhole(t *testing.T) {
	for name, want := range map[string]string{
		"claude-sonnet-4-20250514":                    "claude-sonnet-4-0",
		"Claude-Opus-4-6[1m]":                         "claude-opus-4-6",
		"us.anthropic.claude-haiku-4-5-20251001-v1:0": "claude-haiku-4-5",
		"claude-sonnet-4-5@20250929":                  "claude-sonnet-4-5",
		"openai/gpt-5-codex":                          "gpt-5",
		"models/gemini-2.5-pro":                       "gemini-2.5-pro",
		"claude-opus-5.6":                             "claude-opus-5-6",
		"claude-opus-5-9":                             "",
		"claude-opus-4-60":                            "",
		"gpt-5.5-mini":                                "",
		"gemini-2.5-pro-preview-odd":                  "",
		"":                                            "",
	} {
		got := ""
		if model := prices.Builtin().Find(name); model != nil {
			got = model.ID
		}
		if got != want {
			t.Errorf("%q is priced as %q, want %q", name, got, want)
		}
	}
}

func TestBadTablesAreRefusedWithTheirCause(t *testing.T) {
	rates := func(list string) string { return `{"models":[{"id":"m","rates":[` + list + `]}]}` }
	for text, want := range map[string]string{
		`{"models":[`:                    "not JSON",
		`<html>`:                         "not JSON",
		strings.Repeat("[", 2<<20):       "not JSON",
		`{"format":2,"new":1}`:           "upgrade harness",
		`{"modles":[]}`:                  `unknown field "modles"`,
		rates(``):                        "needs a rate",
		rates(`{"input":1}`):             "needs input and output",
		rates(`{"input":-1,"output":1}`): "not an amount",
		rates(`{"input":1e999999999,"output":1}`):                        "not an amount",
		rates(`{"input":3000000,"output":1}`):                            "per million tokens",
		rates(`{"input":1,"output":1,"from":"1/2/26"}`):                  "YYYY-MM-DD",
		rates(`{"input":1,"output":1,"above":200000}`):                   "one for smaller prompts",
		rates(`{"input":1,"output":1},{"input":2,"output":2,"above":5}`): "must be one of",
		rates(`{"input":1,"output":1},{"input":2,"output":2}`):           "two rates",
		`{"models":[{"id":"m","aliases":["M"],"rates":[]}]}`:             "given twice",
	} {
		if _, err := prices.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func TestFilesOfTheHomeHaveTheLastWord(t *testing.T) {
	home, now, million := t.TempDir(), day(t, "2026-12-01"), schema.Tokens{Input: 1_000_000}
	put := func(name, text string) {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	put(prices.RefreshedFile, `{"published":"2027-01-01","models":[{"id":"new","rates":[{"input":1,"output":1}]},{"id":"o3","rates":[{"input":7,"output":7}]}]}`)
	put(prices.OverridesFile, "\ufeff{\r\n// our contract\r\n"+`"models":[{"id":"new","rates":[{"input":2,"output":2}]},
		{"id":"gpt-5.1","rates":[{"input":9,"output":9}]},{"id":"gpt-5-codex","rates":[{"input":0,"output":0}]},]}`)
	table, err := prices.InForce(home)
	if err != nil || table.Published != "2027-01-01" {
		t.Fatalf("the table is of %s: %v", table.Published, err)
	}
	logged, err := prices.FromFacts(table.Facts())
	if err != nil {
		t.Fatal(err)
	}
	for model, want := range map[string]string{"new": "2", "o3": "7", "gpt-5.1-codex": "9", "gpt-5-codex": "0", "gpt-5": "1.25"} {
		if got, replayed := cost(table, model, now, "", million), cost(logged, model, now, "", million); got != want || replayed != want {
			t.Errorf("%s costs %s, and from the log %s, want %s", model, got, replayed, want)
		}
	}

	put(prices.OverridesFile, "{")
	table, err = prices.InForce(home)
	if err == nil || !strings.Contains(err.Error(), prices.OverridesFile) || cost(table, "new", now, "", million) != "2" {
		t.Errorf("a broken file must be named, and its last good version stay: %v", err)
	}

	if err := os.Remove(filepath.Join(home, prices.OverridesFile)); err != nil {
		t.Fatal(err)
	}
	if table, err = prices.InForce(home); err != nil || cost(table, "new", now, "", million) != "1" {
		t.Errorf("a deleted file must leave nothing behind: %v", err)
	}
}

func TestGenaiPricesAreConverted(t *testing.T) {
	table, err := prices.Parse([]byte(`[{"id":"reseller","models":[{"id":"m","match":{"equals":"m"},"prices":{"input_mtok":99,"output_mtok":99}}]},
	{"id":"openai","models":[{"id":"embedding","match":{"equals":"embedding"},"prices":{"input_mtok":1}},
	{"id":"m","match":{"or":[{"equals":"m"},{"starts_with":"other-"}]},"prices":[
		{"prices":{"input_mtok":{"base":1,"tiers":[{"start":200000,"price":2}]},"output_mtok":3}},
		{"constraint":{"start_date":"2026-06-01"},"prices":{"input_mtok":4,"output_mtok":5}}],
	"price_variants":[{"when":{"processing":"batch"},"constraint":{"start_date":"2026-07-01"},"prices":{"input_mtok":0.5}}]}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	both := schema.Tokens{Input: 1_000_000, Output: 1_000_000}
	got := []string{
		cost(table, "other", day(t, "2026-01-01"), "", both), cost(table, "m", day(t, "2026-06-01"), "batch", both),
		cost(table, "m", day(t, "2026-07-01"), "batch", both), cost(table, "embedding", day(t, "2026-07-01"), "", both),
	}
	if want := "5 5.5 5.5 unpriced"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestMoneyForPeople(t *testing.T) {
	for dollars, want := range map[string]string{
		"0": "$0.00", "0.00001": "<$0.0001", "0.00159": "$0.0016", "0.05": "$0.05", "0.099999": "$0.1000", "0.125": "$0.13", "$1234.5": "$1234.50",
	} {
		if money, err := prices.ParseMoney(dollars); err != nil || money.String() != want {
			t.Errorf("%s is shown as %s (%v), want %s", dollars, money, err, want)
		}
	}
}

func TestTheClientsModelsHavePrices(t *testing.T) {
	const m = 1_000_000
	for model, want := range map[string]string{
		"claude-opus-5-6": "4 20 0.2 5 8", "claude-sonnet-5-6": "2 10 0.1 2.5 4", "claude-fable-5-2": "8 40 0.2 10 16",
	} {
		var got []string
		for _, tokens := range []schema.Tokens{{Input: m}, {Output: m}, {CacheRead: m}, {CacheWrite: m}, {CacheWrite: m, CacheWriteHour: m}} {
			got = append(got, cost(prices.Builtin(), model, day(t, "2026-12-01"), "", tokens))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s costs %v, and Claude Code charges %s", model, got, want)
		}
	}
	for model := range strings.FieldsSeq(`gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6.1-terra gpt-5.3-codex-spark gemini-3-flash
		openai.gpt-oss-120b-1:0 kimi-for-coding moonshotai/kimi-k3 qwen3.8-max glm-5.3 deepseek-v4-pro grok-4.7 minimax-m3`) {
		if prices.Builtin().Find(model) == nil {
			t.Errorf("%s has no price", model)
		}
	}
}

func TestAnEstimateIsTheDearestOfTheFamilyOrVendor(t *testing.T) {
	var models []string
	for id, price := range map[string]string{
		"claude-opus-1": "15", "claude-opus-2": "5", "claude-haiku-1": "1", "claude-haiku-2": "2", "claude-fable-1": "20",
		"gpt-1": "3", "gpt-1-pro": "90",
	} {
		models = append(models, `{"id":"`+id+`","rates":[{"input":`+price+`,"output":`+price+`}]}`)
	}
	table, err := prices.Parse([]byte(`{"models":[` + strings.Join(models, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"claude-haiku-9": "claude-haiku-2", "us.anthropic.claude-haiku-9-turbo-v1:0": "claude-haiku-2", "claude-epic-1": "claude-fable-1",
		"gpt-9.1": "gpt-1", "gpt-9-nova": "gpt-1-pro", "mystery": "claude-opus-1", "": "claude-opus-1",
	} {
		if got := table.Estimate(name).ID; got != want {
			t.Errorf("%q is estimated as %s, want %s", name, got, want)
		}
	}
}

func TestAnUpgradeOutranksAnOlderRefresh(t *testing.T) {
	home := t.TempDir()
	old := `{"published":"2026-01-01","source":"` + prices.Builtin().Source + `","models":[{"id":"gpt-5","rates":[{"input":7,"output":7}]}]}`
	if err := os.WriteFile(filepath.Join(home, prices.RefreshedFile), []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := prices.InForce(home)
	if got := cost(table, "gpt-5", day(t, "2026-12-01"), "", schema.Tokens{Input: 1_000_000}); err != nil || got != "1.25" {
		t.Errorf("gpt-5 costs %s: %v", got, err)
	}
}
