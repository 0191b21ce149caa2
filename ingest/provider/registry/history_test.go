package registry_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

var updateHistory = flag.Bool("update-history", false, "rewrite the expected reports in testdata/history")

// A file in testdata/history is named PROVIDER-transcript-… or PROVIDER-stream-…. Each
// line of JSON in it is followed by the reports that it gives, and # begins a comment.
func historyCases() []string { return must(filepath.Glob("testdata/history/*.txt")) }

func TestRecordsTranslate(t *testing.T) {
	for _, path := range historyCases() {
		t.Run(filepath.Base(path), func(t *testing.T) {
			parts := strings.Split(strings.TrimSuffix(filepath.Base(path), ".txt"), "-")
			history, _ := registry.History(schema.Provider(parts[0]))
			records := history.Transcript("/nowhere/file.jsonl")
			if parts[1] == "stream" {
				records = history.Stream("/work")
			}
			want := string(must(os.ReadFile(path)))
			var got strings.Builder
			recognisers := map[schema.Provider]bool{}
			for line := range strings.Lines(want) {
				if !strings.HasPrefix(line, "\t") {
					got.WriteString(line)
				}
				if !strings.HasPrefix(line, "{") {
					continue
				}
				for _, other := range registry.Histories() {
					if other.Recognises(line) {
						recognisers[other.Provider()] = true
					}
				}
				reports, err := records.Read(nil, strings.TrimSpace(line))
				for _, r := range reports {
					checkRecordReport(t, history.Provider(), r)
					fmt.Fprintf(&got, "\t%s\n", summariseReport(r))
				}
				if err != nil {
					fmt.Fprintf(&got, "\terror: %v\n", err)
				}
			}
			if transcript := parts[1] == "transcript"; recognisers[history.Provider()] != transcript || len(recognisers) > 1 {
				t.Errorf("it is recognised as a transcript of %v", recognisers)
			}
			if *updateHistory {
				want = got.String()
				if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got.String() != want {
				t.Errorf("the reports differ; run with -update-history and read the diff:\n%s", &got)
			}
		})
	}
}

func summariseReport(r provider.Report) string {
	text := fmt.Sprintf("%s %s", r.Kind, r.Session)
	add := func(present bool, format string, values ...any) {
		if present {
			text += " " + fmt.Sprintf(format, values...)
		}
	}
	counts := func(t schema.Tokens) string {
		return fmt.Sprintf("in=%d out=%d read=%d write=%d", t.Input, t.Output, t.CacheRead, t.CacheWrite)
	}
	facts := r.Facts
	if facts.Agent != nil {
		text += "/" + facts.Agent.ID
	}
	if tool := facts.Tool; tool != nil {
		text += " " + tool.Name
		if tool.Exit != nil {
			text += fmt.Sprint(" exit=", *tool.Exit)
		}
	}
	if facts.Usage != nil {
		add(true, "%s %s %s", facts.Usage.Request, facts.Model, counts(facts.Usage.Tokens))
		add(facts.Usage.Service != "", "%s", facts.Usage.Service)
	}
	for _, total := range facts.Totals {
		add(true, "%q %s", total.Model, counts(total.Tokens))
		add(total.Part != "", "part=%s", total.Part)
		if total.Before != nil {
			add(true, "before=%d", total.Before.Sum())
		}
	}
	add(facts.Billing != "", "%s", facts.Billing)
	for _, window := range facts.Windows {
		add(true, "%s resets %s", window.Name, window.Resets)
	}
	if life := facts.Lifecycle; life != nil {
		add(life.Cause != "" && life.Cause != schema.PromptTyped, "%s", life.Cause)
		add(life.Machine, "machine")
	}
	add(r.Paths != nil, "%v", r.Paths)
	for _, said := range []string{r.Text.Prompt, r.Text.Answer, r.Text.Command, r.Text.Output, r.Text.Message, facts.Native} {
		add(said != "", "%q", said)
	}
	if r.Text.Plan != nil {
		add(true, "%v", r.Text.Plan.Items)
	}
	return text
}

// checkRecordReport is what the views rely on, from any reader.
func checkRecordReport(t *testing.T, name schema.Provider, r provider.Report) {
	t.Helper()
	switch action := r.Kind.BeforeAction() || r.Kind.AfterAction(); {
	case r.Kind == "" || r.Provider != name || r.Facts.Hook != nil || r.Time < 0:
		t.Errorf("malformed: %+v", r)
	case action != (r.Facts.Tool != nil):
		t.Errorf("%s has tool %v", r.Kind, r.Facts.Tool)
	case (r.Kind == schema.UsageRequest) != (r.Facts.Usage != nil) || r.Facts.Usage != nil && (r.Facts.Usage.Request == "" || r.Facts.Usage.Tokens.Sum() < 0):
		t.Errorf("%s has usage %v", r.Kind, r.Facts.Usage)
	case (r.Kind == schema.SubagentStart || r.Kind == schema.SubagentStop) && r.Facts.Agent == nil:
		t.Errorf("%s names no subagent", r.Kind)
	}
}

// FuzzTranscript gives any lines to every reader.
func FuzzTranscript(f *testing.F) {
	for _, path := range historyCases() {
		lines := strings.Split(string(must(os.ReadFile(path))), "\n")
		for i := 0; i < len(lines); i += 6 {
			f.Add(strings.Join(lines[i:min(i+9, len(lines))], "\n"))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, history := range registry.Histories() {
			for _, records := range []provider.Records{history.Transcript("/nowhere/s/subagents/agent-a.jsonl"), history.Transcript("/nowhere/s.jsonl"), history.Stream("/work")} {
				for line := range strings.SplitSeq(text, "\n") {
					history.Recognises(line)
					if !strings.HasPrefix(line, "{") || provider.TooDeep([]byte(line)) || !gjson.Valid(line) {
						continue
					}
					reports, _ := records.Read(nil, line)
					for _, r := range reports {
						checkRecordReport(t, history.Provider(), r)
					}
				}
			}
		}
	})
}
