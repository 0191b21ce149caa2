package events

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/harness/harness/schema"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, home string) *Log {
	t.Helper()
	l, err := Open(home, Options{Operator: "operator", Host: "host"})
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func promptOf(seq uint64) string {
	return fmt.Sprintf("prompt %d %s", seq, strings.Repeat("ab", int(seq%5*70)))
}

// prompts makes the next events of a log, in sessions s0, s1 and s2 by turns.
func prompts(l *Log, count int) []*schema.Event {
	head := l.Head()
	batch := make([]*schema.Event, count)
	for i := range batch {
		seq := head.Seq + uint64(i) + 1
		batch[i] = &schema.Event{
			Header: schema.Header{Origin: l.Origin(), Seq: seq, Kind: schema.PromptSubmit, Source: schema.SourceHook,
				Provider: schema.Claude, Recorded: head.Recorded + 1, Session: fmt.Sprint("s", seq%3)},
			Facts: schema.Facts{Turn: fmt.Sprint(seq)},
			Text:  schema.Text{Prompt: promptOf(seq)},
		}
	}
	return batch
}

func add(t testing.TB, l *Log, count int) {
	t.Helper()
	must(t, l.Append(t.Context(), prompts(l, count)))
}

func readAll(t testing.TB, l *Log, origin string, from, to uint64) (all []*schema.Event, err error) {
	for e, err := range l.Read(t.Context(), origin, from, to) {
		if err != nil {
			return all, err
		}
		all = append(all, e)
	}
	return all, nil
}

func wantPrompts(t *testing.T, l *Log, from, to uint64) {
	t.Helper()
	all, err := readAll(t, l, l.Origin(), from, to)
	must(t, err)
	if len(all) != int(to-from+1) {
		t.Fatalf("read %d events from %d to %d", len(all), from, to)
	}
	for i, e := range all {
		if seq := from + uint64(i); e.Seq != seq || e.Position != seq || e.Text.Prompt != promptOf(seq) || e.Missing != 0 {
			t.Fatalf("event %d reads as %+v", seq, e)
		}
	}
}

func TestEventsOfAnyBatchSizeSurviveReopening(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	l := open(t, home)
	for _, size := range []int{1, 2, 7, 8, 60, maxBatchEvents + 3, 1} {
		add(t, l, size)
	}
	origin, head := l.Origin(), l.Head()
	must(t, l.Close())

	l = open(t, home)
	must(t, l.Damage())
	if l.Origin() != origin || l.Head().Seq != head.Seq || !bytes.Equal(l.Head().Hash, head.Hash) {
		t.Fatalf("reopened as %s %+v, was %s %+v", l.Origin(), l.Head(), origin, head)
	}
	add(t, l, 1)
	wantPrompts(t, l, 2, head.Seq+1)
	wantPrompts(t, l, 4000, 4002)
	first, err := l.Get(t.Context(), origin, 1)
	must(t, err)
	if id := first.Facts.Identity; first.Kind != schema.OriginCreated || id.Operator != "operator" || !bytes.Equal(id.Key, l.PublicKey()) {
		t.Errorf("the first event is %+v", first)
	}
	if _, err := l.Get(t.Context(), origin, head.Seq+2); !errors.Is(err, ErrNotFound) {
		t.Errorf("past the end: %v", err)
	}
}

func TestSecondOpenIsLocked(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	open(t, home)
	if _, err := Open(home, Options{}); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v", err)
	}
}

func TestForgetErasesOneScope(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	l := open(t, home)
	add(t, l, 6)
	secret := l.keys.slots[l.keys.current[scopeDigest("s0")]].Secret
	must(t, l.Forget("s0"))
	add(t, l, 3)
	must(t, l.Close())

	stored, err := os.ReadFile(l.home.textKeys())
	must(t, err)
	if bytes.Contains(stored, secret[:]) {
		t.Error("the key is still on disk")
	}
	l = open(t, home)
	all, err := readAll(t, l, l.Origin(), 2, 0)
	must(t, err)
	for _, e := range all {
		erased := e.Seq == 3 || e.Seq == 6
		if (e.Missing == schema.TextErased) != erased || (e.Text.Prompt == "") != erased {
			t.Errorf("event %d: missing %d, text %q", e.Seq, e.Missing, e.Text.Prompt)
		}
	}
}
