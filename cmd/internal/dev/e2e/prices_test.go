//go:build e2e

package e2e

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// pricesStart runs a client on a model, or on its own default if that is empty.
func pricesStart(w *rig.World, client rig.Client, model, prompt string, steps ...rig.Step) (*rig.Process, *rig.Script) {
	script := w.Model.Script(client, prompt, steps...)
	flags := client.Flags()
	if at := slices.IndexFunc(flags, func(flag string) bool { return flag == "--model" || flag == "-m" }); at >= 0 {
		flags = slices.Delete(flags, at, at+2)
	}
	if model != "" {
		flags = append([]string{"--model", model}, flags...)
	}
	if client == rig.Codex {
		config := filepath.Join(w.Home, ".codex", "config.toml")
		w.Put(config, strings.Replace(w.File(config), "model = \"gpt-5.5\"\n", "", 1))
		return w.Launch("codex", slices.Concat([]string{"exec", "--json"}, flags, []string{prompt})...), script
	}
	return w.Launch(string(client), append([]string{"-p", prompt, "--output-format", "json"}, flags...)...), script
}

func TestASmallBudgetStopsEachClientOnAnyModel(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]string{"default": "", "made-up": "made-up-9"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
				w.Put(filepath.Join(w.HarnessHome, "config.json"), `{"budget": {"dayUsd": 0.001}}`)
				runWorld(w)
				dear := rig.Tokens{Input: 20_000, Output: 3000}
				// Usage arrives after its request, so the first call may pass.
				process, script := pricesStart(w, client, model, "Spend", rig.Shell("sleep 1").Costing(dear), rig.Shell("touch after"), rig.Say("Done."))
				output := process.Must()
				if !script.Requests().Mention("rule=budget") || strings.Contains(w.Sh("ls"), "after") {
					t.Errorf("the client went on, and made %q", w.Sh("ls"))
				}

				w.Harness("import")
				report := gjson.Parse(w.Harness("spend", "--json", "--by", "model"))
				cost, estimated := report.Get("total.cost_usd").Num, report.Get("total.estimated_usd").Num
				t.Logf("%s cost $%g and an estimated $%g", report.Get("rows.#.key"), cost, estimated)
				if unpriced := report.Get("unpriced_models.#").Int(); (unpriced == 0) != (model == "") {
					t.Errorf("the models without a price are %s", report.Get("unpriced_models"))
				}
				if own := gjson.Get(output, "total_cost_usd").Num; client == rig.Claude && (own == 0 || math.Abs(cost-own) > 1e-7) {
					t.Errorf("the session cost $%g, and Claude Code says $%g", cost, own)
				}
				w.CheckReplay()
			})
		})
	}
}
