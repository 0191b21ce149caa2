package main

import (
	"strings"
	"testing"

	"github.com/harness/harness/events"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

func TestTheViewResumesRebuildsAndIsChecked(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	log, err := events.Open(home, events.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	add := func(kind schema.Kind) {
		head := log.Head()
		e := &schema.Event{Header: schema.Header{Origin: log.Origin(), Seq: head.Seq + 1, Recorded: head.Recorded, Kind: kind, Provider: schema.Codex}}
		if err := log.Append(t.Context(), []*schema.Event{e}); err != nil {
			t.Fatal(err)
		}
	}
	want := func(want string) {
		t.Helper()
		var out strings.Builder
		if err := run(t.Context(), &out, home, dir, false); err != nil || out.String() != want {
			t.Fatalf("printed %q, want %q: %v", out.String(), want, err)
		}
	}
	add(schema.Stop)
	want("1 codex/stop\n")
	add(schema.Stop)
	add(schema.PromptSubmit)
	want("1 codex/prompt.submit\n2 codex/stop\n")

	calls := int64(0)
	view.Fold = func(w *projections.Writer, _ *schema.Event) {
		calls++
		counts.Put(w, "impure", calls)
	}
	view.Version++
	var out strings.Builder
	if err := run(t.Context(), &out, home, dir, false); err == nil || !strings.Contains(err.Error(), "kinds/count/impure") || out.String() != "4 impure\n" {
		t.Errorf("a new, impure version printed %q: %v", out.String(), err)
	}
}
