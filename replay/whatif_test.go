package replay

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// imported logs a session's transcript: each step is a command that succeeded, or "edit", or "stop".
func (m *audited) imported(session string, start time.Time, steps ...string) {
	var reports []provider.Report
	for i, step := range steps {
		at := schema.At(start.Add(time.Duration(i) * time.Second))
		report := provider.Report{Provider: schema.Claude, Session: session, Dir: m.dir, Time: at}
		tool := schema.Tool{Name: "Bash", Class: schema.ToolShell}
		if report.Text.Command = step; step == "edit" {
			tool = schema.Tool{Name: "Edit", Class: schema.ToolWrite}
			report.Paths, report.Text.Command = []string{filepath.Join(m.dir, "cart.go")}, ""
		}
		for _, kind := range []schema.Kind{tool.Class.Before(), tool.Class.After(false)} {
			report.Kind, report.Facts.Tool = kind, new(tool)
			reports = append(reports, report)
		}
		if step == "stop" {
			stop := provider.Report{Kind: schema.Stop, Provider: schema.Claude, Session: session, Dir: m.dir, Time: report.Time}
			reports = append(reports[:len(reports)-2], stop)
		}
	}
	_, err := m.Record(context.Background(), schema.SourceTranscript, reports)
	m.must(err)
}

func (m *audited) whatIf(files ...policy.File) (changes, unjudged []string) {
	m.t.Helper()
	m.must(policy.JoinProblems(policy.Files(files).Problems()))
	forecast, err := WhatIf(context.Background(), m.Pipeline, Trial{Files: files}, Moment{})
	m.must(err)
	for _, c := range forecast.Changes {
		changes = append(changes, fmt.Sprintf("%s %s→%s %d/%d %s", c.Rule, c.Was, c.Would, c.Count, c.Sessions, c.Examples[0].Action))
	}
	for _, u := range forecast.Unjudged {
		unjudged = append(unjudged, fmt.Sprintf("%s %d", u.Check, u.Events))
	}
	slices.Sort(unjudged)
	return changes, unjudged
}

func TestWhatIfOnImportedHistory(t *testing.T) {
	t.Parallel()
	m, day := newAudited(t), time.Date(2026, 2, 1, 9, 0, 0, 0, time.UTC)
	// The later session is imported first, and must not seem to hold the file that the earlier one edits.
	m.imported("later", day.Add(time.Hour), "edit", "git push -f", "make", "make", "make", "stop")
	m.imported("earlier", day, "edit", "git push --force origin main", "make", "make", "stop")
	// A transcript tells again what hooks have told.
	m.hook("hooked", willRun("git push -f"))
	m.imported("hooked", day, "git push -f")

	changes, unjudged := m.whatIf(policy.ParseConfig(policy.Machine,
		[]byte(`{"shell": {"stallDetection": true}, "comments": {"enabled": true}, "secrets": {"redactOutput": false}}`)))
	if want := []string{"history-rewrite none→deny 2/2 git push -f", "shell-stall none→deny 1/1 make"}; !slices.Equal(changes, want) {
		t.Errorf("changes = %q, want %q", changes, want)
	}
	if want := []string{"comments 2", "edit-collision 2"}; !slices.Equal(unjudged, want) {
		t.Errorf("unjudged = %q, want %q", unjudged, want)
	}
	if report := m.verify(); !report.OK {
		t.Errorf("trying a policy changed the log or the views: %+v", report)
	}
}

func TestWhatIfNamesErasedText(t *testing.T) {
	t.Parallel()
	m := newAudited(t)
	m.hook("gone", willRun("rm a"))
	m.hook("kept", willRun("rm b"))
	m.forget("gone")
	changes, unjudged := m.whatIf(policy.ParseConfig(policy.Machine, []byte(`{"mode": "paired"}`)))
	if !slices.Equal(changes, []string{"paired-ask abstain→ask 1/1 rm b"}) || !slices.Equal(unjudged, []string{"all 1"}) {
		t.Errorf("changes %q, unjudged %q", changes, unjudged)
	}
}
