package decide

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/harness/harness/schema/policy"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func TestDocsListEveryRule(t *testing.T) {
	const path, start, end = "../../docs/guard.md", "<!-- rules -->\n", "<!-- end -->"
	defaults := policy.Default().Settings()
	want, seen := "| Rule | Switch | What it does |\n|---|---|---|\n", map[string]bool{}
	for _, rule := range Rules() {
		if seen[rule.ID] || !strings.HasSuffix(rule.Summary, ".") {
			t.Errorf("%s is listed twice, or lacks a sentence for the docs", rule.ID)
		}
		seen[rule.ID] = true
		if (rule.Switch == "") != (rule.Enabled == nil) {
			t.Errorf("%s needs both Switch and Enabled, or neither", rule.ID)
		}
		switched := ""
		if rule.Floor {
			switched = "floor"
		} else if rule.Switch != "" {
			switched = "`" + rule.Switch + "`"
			if !slices.ContainsFunc(defaults, func(s policy.Setting) bool { return s.Key == rule.Switch }) {
				t.Errorf("%s is switched by %s, which is no config key", rule.ID, rule.Switch)
			}
		}
		want += "| `" + rule.ID + "` | " + cmp.Or(switched, "always on") + " | " + rule.Summary + " |\n"
	}

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), start)
	got, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Fatalf("%s has no place for the table", path)
	case *update:
		if err := os.WriteFile(path, []byte(before+start+want+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case got != want:
		t.Errorf("%s is out of date; run: make generate", path)
	}
}
