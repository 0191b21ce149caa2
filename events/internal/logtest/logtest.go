// Package logtest holds what the tests of the packages under events have in common.
package logtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/store"
	"github.com/harness/harness/schema"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Open opens a log, and closes it when the test ends.
func Open(t testing.TB, home string) *events.Log {
	t.Helper()
	l, err := events.Open(home, events.Options{Operator: "operator", Host: "host"})
	Must(t, err)
	t.Cleanup(func() { Must(t, l.Close()) })
	return l
}

// PromptOf is the text that Prompts gives the event of that number. Some are long enough to be compressed.
func PromptOf(seq uint64) string {
	return fmt.Sprintf("prompt %d %s", seq, strings.Repeat("ab", int(seq%5*70)))
}

// Prompts makes the next events of a log, in sessions s0, s1 and s2 by turns.
func Prompts(l *events.Log, count int) []*schema.Event {
	head := l.Head()
	batch := make([]*schema.Event, count)
	for i := range batch {
		seq := head.Seq + uint64(i) + 1
		batch[i] = &schema.Event{
			Header: schema.Header{Origin: l.Origin(), Seq: seq, Kind: schema.PromptSubmit, Source: schema.SourceHook,
				Provider: "claude", Recorded: head.Recorded + 1, Session: fmt.Sprint("s", seq%3)},
			Facts: schema.Facts{Turn: fmt.Sprint(seq)},
			Text:  schema.Text{Prompt: PromptOf(seq)},
		}
	}
	return batch
}

// Add appends prompts.
func Add(t testing.TB, l *events.Log, count int) {
	t.Helper()
	AddIn(t, l, "", count)
}

// AddIn appends prompts of a project.
func AddIn(t testing.TB, l *events.Log, project string, count int) {
	t.Helper()
	batch := Prompts(l, count)
	for _, e := range batch {
		e.Project = project
	}
	Must(t, l.Append(t.Context(), batch))
}

// ReadAll returns what Read yields before any error, and that error.
func ReadAll(t testing.TB, l *events.Log, origin string, from, to uint64) (all []*schema.Event, err error) {
	for e, err := range l.Read(t.Context(), origin, from, to) {
		if err != nil {
			return all, err
		}
		all = append(all, e)
	}
	return all, nil
}

// WantPrompts checks that a range of the own stream reads as Prompts made it.
func WantPrompts(t testing.TB, l *events.Log, from, to uint64) {
	t.Helper()
	all, err := ReadAll(t, l, l.Origin(), from, to)
	Must(t, err)
	if len(all) != int(to-from+1) {
		t.Fatalf("read %d events from %d to %d", len(all), from, to)
	}
	for i, e := range all {
		seq := from + uint64(i)
		if e.Seq != seq || e.Position != seq || e.Text.Prompt != PromptOf(seq) || e.Missing != 0 {
			t.Fatalf("event %d reads as %+v", seq, e)
		}
	}
}

// WantSigned checks that the own stream's records verify, without the log, up to a head that it signs.
func WantSigned(t testing.TB, l *events.Log) {
	t.Helper()
	var chain events.Chain
	for r, err := range l.Records(t.Context(), l.Origin(), 1, 0) {
		Must(t, err)
		_, err = chain.Add(r)
		Must(t, err)
	}
	head, err := l.SignedHead()
	Must(t, errors.Join(err, chain.Check(head)))
}

// CopyAsKilled copies an open log of one block into a new home, as a killed process would leave it.
func CopyAsKilled(t testing.TB, l *events.Log) store.Home {
	t.Helper()
	from, to := l.Store().Home, store.Home(t.TempDir())
	for _, file := range []func(store.Home) string{
		func(h store.Home) string { return h.StreamDir(l.Origin()).Path(1) },
		store.Home.TextKeys, store.Home.SigningKey, store.Home.HeadFile, store.Home.AckedFile,
	} {
		Must(t, atomicfile.Copy(file(from), file(to)))
	}
	return to
}
