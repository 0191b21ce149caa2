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

func rotate(t *testing.T, l *Log) {
	t.Helper()
	e, err := l.RotateKey()
	must(t, err)
	e.Seq, e.Recorded = l.Head().Seq+1, l.Head().Recorded
	must(t, l.Append(t.Context(), []*schema.Event{e}))
}

func TestANewKeyTakesOverWithItsEvent(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	first := l.PublicKey()
	_, err := l.RotateKey()
	if err != nil || !first.Equal(l.PublicKey()) {
		t.Fatalf("the key changed without an event: %v", err)
	}
	rotate(t, l)
	second := l.PublicKey()
	l = open(t, string(crash(t, l).home))
	if first.Equal(second) || !second.Equal(l.PublicKey()) {
		t.Error("the new key is not in force")
	}
	wantSigned(t, l)
}

func TestChainRefusesAlteredHistories(t *testing.T) {
	t.Parallel()
	l, other := open(t, t.TempDir()), open(t, t.TempDir())
	add(t, l, 4)
	var r []schema.Record
	for record, err := range l.Records(t.Context(), l.origin, 1, 0) {
		must(t, err)
		r = append(r, record)
	}
	head, err := l.SignedHead()
	must(t, err)
	forged := head
	forged.Key, forged.Signature = other.PublicKey(), other.Sign(head.message())
	edited := r[2]
	edited.Facts = r[3].Facts
	for name, c := range map[string]struct {
		records []schema.Record
		head    SignedHead
		valid   bool
	}{
		"whole":          {r, head, true},
		"parts withheld": {[]schema.Record{r[0], r[1].HeaderOnly(), r[2], r[3].HeaderOnly(), r[4]}, head, true},
		"the end only":   {r[3:], head, true},
		"one dropped":    {[]schema.Record{r[0], r[1], r[3], r[4]}, head, false},
		"two swapped":    {[]schema.Record{r[0], r[2], r[1], r[3], r[4]}, head, false},
		"facts edited":   {[]schema.Record{r[0], r[1], edited, r[3], r[4]}, head, false},
		"key withheld":   {append([]schema.Record{r[0].HeaderOnly()}, r[1:]...), forged, false},
		"tail cut":       {r[:4], head, false},
		"another's key":  {r, forged, false},
		"nothing":        {nil, head, false},
	} {
		var chain Chain
		var err error
		for i := 0; i < len(c.records) && err == nil; i++ {
			_, err = chain.Add(c.records[i])
		}
		if err == nil {
			err = chain.Check(c.head)
		}
		if (err == nil) != c.valid {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	s := stop(t, open(t, t.TempDir()))
	mark, err := os.ReadFile(s.home.mark())
	must(t, err)
	must(t, os.WriteFile(s.home.mark(), bytes.Replace(mark, []byte(`"format": 1`), []byte(`"format": 99`), 1), 0o600))
	if _, err := Open(string(s.home), Options{}); !errors.Is(err, schema.ErrNewerFormat) {
		t.Fatalf("got %v", err)
	}
}

func TestBadBatchesStoreNothing(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	for name, spoil := range map[string]func(*schema.Event){
		"skipped seq":    func(e *schema.Event) { e.Seq++ },
		"another origin": func(e *schema.Event) { e.Origin = "other" },
		"earlier":        func(e *schema.Event) { e.Recorded-- },
		"too large":      func(e *schema.Event) { e.Facts.Native = strings.Repeat("x", MaxRecordBytes) },
	} {
		batch := prompts(l, 2)
		spoil(batch[1])
		if err := l.Append(t.Context(), batch); err == nil || l.Head().Seq != 1 {
			t.Errorf("%s: head %d, error %v", name, l.Head().Seq, err)
		}
	}
	odd := prompts(l, 1)
	odd[0].Kind, odd[0].Project = schema.Kind("a b..>\r\n"+strings.Repeat("k", 6000)), "*"
	must(t, l.Append(t.Context(), odd))
	wantPrompts(t, l, 2, 2)
}

func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{1, 4, 16, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			l := open(b, b.TempDir())
			for b.Loop() {
				add(b, l, size)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/event")
		})
	}
}

func BenchmarkRead(b *testing.B) {
	const events = 20_000
	l := open(b, b.TempDir())
	add(b, l, events)
	for b.Loop() {
		for _, err := range l.Read(b.Context(), l.origin, 1, 0) {
			must(b, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
}
