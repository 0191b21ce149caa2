package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

// Two requests lie either side of the local midnight, and so on one day in UTC.
func TestTodayIsTheLocalDayEverywhere(t *testing.T) {
	t.Parallel()
	// In the zone chosen it is not near midnight, so the day cannot turn during the test.
	name := "Asia/Tokyo"
	zone := time.FixedZone("", 9*60*60)
	if hour := time.Now().In(zone).Hour(); hour < 1 || hour > 22 {
		name = "America/Phoenix"
		zone = time.FixedZone("", -7*60*60)
	}
	year, month, day := time.Now().In(zone).Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, zone)
	request := func(id string, at time.Time, outputTokens int) string {
		return fmt.Sprintf(`{"type":"assistant","sessionId":"night","timestamp":%q,"message":{"id":%q,"model":"claude-sonnet-4-6","usage":{"output_tokens":%d}}}`+"\n",
			at.UTC().Format(time.RFC3339), id, outputTokens)
	}
	m := scenario.NewMachine(t, bin)
	m.Env = append(m.Env, "TZ="+name)
	transcript := filepath.Join(m.Repo, "night.jsonl")
	for path, text := range map[string]string{
		transcript: request("before", midnight.Add(-time.Minute), 200_000) + request("after", midnight.Add(time.Minute), 100_000),
		filepath.Join(m.HarnessHome, "config.json"): `{"budget":{"dayUsd":1}}`,
	} {
		if err := m.WriteFile(path, text); err != nil {
			t.Fatal(err)
		}
	}
	m.MustRun("import", transcript)

	date := midnight.Format(time.DateOnly)
	for _, view := range []struct{ command, path, want string }{
		{"spend", "rows.1.key", date},
		{"spend", "rows.#.cost_usd", "[3,1.5]"},
		{"status", "today.cost_usd", "1.5"},
		{"budget", "day", date},
		{"budget", "budgets.0.spent_usd", "1.5"},
	} {
		if got := gjson.Get(m.MustRun(view.command, "--json"), view.path).String(); got != view.want {
			t.Errorf("%s gives %s as %s, want %s", view.command, view.path, got, view.want)
		}
	}
	statusline := m.Command("harness", "statusline")
	statusline.Stdin = strings.NewReader(`{"session_id":"night"}`)
	if out, err := statusline.CombinedOutput(); err != nil || !strings.Contains(string(out), "session $4.50 · today $1.50") {
		t.Errorf("the status line is %s: %v", out, err)
	}
	if reply := m.Shell("morning", "call", "ls"); !strings.Contains(reply, "$1.50 of $1.00") {
		t.Errorf("an action gets %s", reply)
	}
}
