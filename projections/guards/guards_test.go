package guards_test

import (
	"strings"
	"testing"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/schema"
)

// recorder numbers and folds the events of one session.
func recorder(t *testing.T) (*projections.Store, func(schema.Kind, func(*schema.Event)) *schema.Event) {
	t.Helper()
	store, err := projections.Open("", guards.View)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	var seq uint64
	return store, func(kind schema.Kind, fill func(*schema.Event)) *schema.Event {
		seq++
		e := &schema.Event{Header: schema.Header{Origin: "o", Seq: seq, Kind: kind, Source: schema.SourceHook, Session: "s"}, Position: seq}
		fill(e)
		store.Apply(e)
		return e
	}
}

func TestOnlyTheNewestOutsideContentIsKept(t *testing.T) {
	store, record := recorder(t)
	var last *schema.Event
	for _, letter := range []string{"a", "b", "c", "d"} {
		last = record(schema.MCPAfter, func(e *schema.Event) { e.Text.Untrusted = strings.Repeat(letter, 30_000) })
	}
	kept := ""
	for _, passage := range guards.Untrusted(store, last) {
		kept += passage.Text
	}
	if want := strings.Repeat("d", 30_000) + strings.Repeat("c", 30_000) + strings.Repeat("b", 4000); kept != want {
		t.Errorf("kept %d bytes, %d of them of the second result", len(kept), strings.Count(kept, "b"))
	}
}

func TestWhatCountsAsARepeat(t *testing.T) {
	store, record := recorder(t)
	test := func(e *schema.Event) { e.Facts.Tool = &schema.Tool{CommandID: "go test"} }
	own := record(schema.ShellBefore, test)
	record(schema.ShellBefore, func(e *schema.Event) { test(e); e.Source = schema.SourceTranscript })
	record(schema.ShellBefore, func(e *schema.Event) { test(e); e.Facts.Decision = &schema.Decision{Verdict: schema.Deny} })
	if got := guards.Repeats(store, own); got != 1 {
		t.Errorf("a transcript's copy or a denied run was counted: %d", got)
	}
	child := record(schema.ShellBefore, func(e *schema.Event) { test(e); e.Facts.Agent = &schema.Agent{ID: "a"} })
	if got := guards.Repeats(store, child); got != 1 {
		t.Errorf("a subagent inherited its parent's runs: %d", got)
	}
}
