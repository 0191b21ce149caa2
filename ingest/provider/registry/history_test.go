package registry_test

import (
	"errors"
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

// growingFile gives each record to an adapter's reader as a client would: by adding a line to its transcript.
type growingFile struct {
	t      *testing.T
	file   *os.File
	reader provider.Reader
}

func newGrowingFile(t *testing.T, adapter *provider.Adapter, path string) growingFile {
	file := must(os.Create(must(path, os.MkdirAll(filepath.Dir(path), 0o700))))
	t.Cleanup(func() { _ = file.Close() })
	return growingFile{t, file, adapter.Sources.Open(path, schema.Progress{})}
}

func (g growingFile) Read(reports []provider.Report, record string) (_ []provider.Report, rejected error) {
	must(g.file.WriteString(record + "\n"))
	must(g.reader.Read(g.t.Context(), must(g.file.Stat()), func(chunk provider.Chunk) error {
		for _, r := range chunk.Reports {
			switch {
			case r.Key == "":
				g.t.Errorf("%s has no key", r.Kind)
			case r.Kind != schema.InputRejected:
				reports = append(reports, r)
			case strings.HasPrefix(r.Text.Message, "harness failed"):
				g.t.Errorf("the adapter panicked: %s", r.Text.Message)
			default:
				rejected = errors.New(r.Text.Message)
			}
		}
		return nil
	}))
	return reports, rejected
}

func TestRecordsTranslate(t *testing.T) {
	for _, path := range historyCases() {
		t.Run(filepath.Base(path), func(t *testing.T) {
			parts := strings.Split(strings.TrimSuffix(filepath.Base(path), ".txt"), "-")
			adapter := registry.Find(schema.Provider(parts[0]))
			var records provider.Records
			if parts[1] == "stream" {
				records = adapter.Stream("/work")
			} else {
				records = newGrowingFile(t, adapter, filepath.Join(t.TempDir(), "file.jsonl"))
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
				for _, other := range registry.Adapters {
					if other.Sources != nil && other.Sources.Recognises("/nowhere/file.jsonl", line) {
						recognisers[other.Name] = true
					}
				}
				reports, err := records.Read(nil, strings.TrimSpace(line))
				for _, r := range reports {
					checkRecordReport(t, adapter.Name, r)
					fmt.Fprintf(&got, "\t%s\n", summariseReport(r))
				}
				if err != nil {
					fmt.Fprintf(&got, "\terror: %v\n", err)
				}
			}
			if transcript := parts[1] == "transcript"; recognisers[adapter.Name] != transcript || len(recognisers) > 1 {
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
		for _, adapter := range registry.Adapters {
			var readers []provider.Records
			if adapter.Stream != nil {
				readers = append(readers, adapter.Stream("/work"))
			}
			for _, name := range []string{"s/subagents/agent-a.jsonl", "s.jsonl"} {
				if adapter.Sources != nil && adapter.Sources.Named(name) {
					adapter.Sources.Recognises(name, text)
					readers = append(readers, newGrowingFile(t, adapter, filepath.Join(t.TempDir(), name)))
				}
			}
			for _, records := range readers {
				for line := range strings.SplitSeq(text, "\n") {
					if !strings.HasPrefix(line, "{") || provider.TooDeep([]byte(line)) || !gjson.Valid(line) {
						continue
					}
					reports, _ := records.Read(nil, line)
					for _, r := range reports {
						checkRecordReport(t, adapter.Name, r)
					}
				}
			}
		}
	})
}
