package events

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/harness/harness/schema"
)

func addIn(t testing.TB, l *Log, project string, count int) {
	t.Helper()
	batch := prompts(l, count)
	for _, e := range batch {
		e.Project = project
	}
	must(t, l.Append(t.Context(), batch))
}

func share(t testing.TB, l *Log, level schema.Disclosure, projects ...string) {
	t.Helper()
	e := l.ownEvent(schema.SyncShared)
	e.Facts.Share = &schema.Share{Projects: projects, Level: level}
	must(t, l.adopt(t.Context(), []*schema.Event{e}))
}

// sent is an origin's feed as a hub would hold it.
type sent struct {
	batches []Batch
	keys    []TextKey
}

func (s *sent) push(t testing.TB, l *Log) {
	t.Helper()
	for {
		var after Seal
		if n := len(s.batches); n > 0 {
			after = s.batches[n-1].Seal
		}
		out, err := l.NextBatch(t.Context(), after)
		must(t, err)
		if len(out.Records) == 0 {
			return
		}
		s.batches = append(s.batches, out.Batch)
		for _, id := range out.Keys {
			key, _ := l.TextKey(id)
			s.keys = append(s.keys, key)
		}
	}
}

func (s *sent) pull(t testing.TB, l *Log) {
	t.Helper()
	must(t, l.AddTextKeys(s.keys, func(change func() error) error { return change() }))
	must(t, l.Receive(t.Context(), s.batches[0].Seal.Origin, s.batches))
}

func (s *sent) feeds(context.Context, string) iter.Seq2[[]Batch, error] {
	return func(yield func([]Batch, error) bool) { yield(s.batches, nil) }
}

// sharedOf describes each shared event as SEQ, with "t" if its text is readable.
func sharedOf(t testing.TB, l *Log, origin string) (all []string) {
	t.Helper()
	for e, err := range l.ReadShared(t.Context(), origin, 0) {
		must(t, err)
		all = append(all, fmt.Sprint(e.Seq, map[bool]string{true: "t"}[e.Text.Prompt != ""]))
	}
	return all
}

func TestOnlyWhatIsSharedLeaves(t *testing.T) {
	t.Parallel()
	a, b := open(t, t.TempDir()), open(t, t.TempDir())
	var hub sent
	step := func(want ...string) {
		t.Helper()
		hub.push(t, a)
		hub.pull(t, b)
		if here, there := sharedOf(t, a, a.origin), sharedOf(t, b, a.origin); !slices.Equal(here, want) || !slices.Equal(there, want) {
			t.Fatalf("shared %v here and %v there, want %v", here, there, want)
		}
	}
	for _, project := range []string{"open", "quiet", "closed", ""} {
		addIn(t, a, project, 1) // 2 to 5
	}
	personal := prompts(a, 1) // 6
	personal[0].Facts.Memory = &schema.Memory{Plane: schema.PlanePersonal}
	must(t, a.Append(t.Context(), personal))
	step("1")
	if len(hub.keys) > 0 {
		t.Fatal("a key left before anything was shared")
	}
	share(t, a, schema.DiscloseFacts, "quiet") // 7
	step("1", "3", "7")
	share(t, a, schema.DiscloseHeader, "closed") // 8
	share(t, a, schema.DiscloseText)             // 9
	step("1", "2t", "3", "5", "7", "8", "9")
	share(t, a, schema.DiscloseText, "quiet") // 10
	addIn(t, a, "quiet", 1)
	addIn(t, a, "closed", 1)
	step("1", "2t", "3", "5", "7", "8", "9", "10", "11t")
}

func TestASettingFollowsItsProjectToANewID(t *testing.T) {
	t.Parallel()
	a, b := open(t, t.TempDir()), open(t, t.TempDir())
	share(t, a, schema.DiscloseText, "open") // 2
	addIn(t, a, "open-now", 1)               // 3
	rename := func(was string) {
		batch := prompts(a, 3)
		for _, e := range batch {
			e.Project = was + "-now"
		}
		batch[1].Kind, batch[1].Facts.Checkout = schema.ProjectAlias, &schema.Checkout{Was: was}
		must(t, a.Append(t.Context(), batch))
	}
	rename("open") // 4 to 6
	if got := sharedOf(t, a, a.origin); !slices.Equal(got, []string{"1", "2", "4t", "5t", "6t"}) {
		t.Errorf("shared %v", got)
	}
	share(t, a, schema.DiscloseHeader, "closed") // 7
	share(t, a, schema.DiscloseText)             // 8
	rename("closed")
	var hub sent
	hub.push(t, a)
	hub.pull(t, b)
	for _, l := range []*Log{a, b} {
		if got := sharedOf(t, l, a.origin); !slices.Equal(got, []string{"1", "2", "3t", "4t", "5t", "6t", "7", "8"}) {
			t.Errorf("shared %v", got)
		}
	}
}

func TestFeedsAgreeHoweverTheyAreCut(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			a, b := open(t, t.TempDir()), open(t, t.TempDir())
			levels := []schema.Disclosure{schema.DiscloseHeader, schema.DiscloseFacts, schema.DiscloseText}
			var often, once sent
			addIn(t, a, "p0", int(seed%2)*2*MaxBatchItems+1)
			for range 40 {
				switch project := fmt.Sprint("p", random.IntN(4)); random.IntN(8) {
				case 0:
					share(t, a, levels[random.IntN(3)], project)
				case 1:
					share(t, a, levels[random.IntN(3)])
				case 2:
					rotate(t, a)
				case 3:
					often.push(t, a)
					// One batch at a time, each time as if after a restart.
					for _, batch := range often.batches {
						must(t, b.Receive(t.Context(), a.origin, []Batch{batch}))
						b.stream(a.origin).checker = nil
					}
				default:
					addIn(t, a, project, 1+random.IntN(3))
				}
			}
			once.push(t, a)
			once.pull(t, b)
			var want, got []schema.Record
			for _, batch := range once.batches {
				want = append(want, batch.Records...)
			}
			folded := map[uint64]bool{}
			for entry, err := range b.Entries(t.Context(), a.origin, 1, 0) {
				must(t, err)
				if got = append(got, entry.Record); len(entry.Record.Facts) > 0 && folded[entry.Event.Seq] {
					t.Fatalf("event %d would be folded twice", entry.Event.Seq)
				}
				folded[entry.Event.Seq] = len(entry.Record.Facts) > 0
			}
			if !reflect.DeepEqual(got, want) || !slices.Equal(sharedOf(t, a, a.origin), sharedOf(t, b, a.origin)) {
				t.Error("the copy is not the feed")
			}
		})
	}
}

func TestAlteredFeedsAreRefused(t *testing.T) {
	t.Parallel()
	a, b, stranger := open(t, t.TempDir()), open(t, t.TempDir()), open(t, t.TempDir())
	share(t, a, schema.DiscloseText)
	var hub sent
	hub.push(t, a)
	hub.pull(t, b)
	for range 2 {
		addIn(t, a, "p", 2)
		hub.push(t, a)
	}
	resign := func(batches []Batch) {
		last := &batches[1]
		last.Seal.Digest, last.Seal.Key = last.digest(), stranger.PublicKey()
		last.Seal.Signature = stranger.Sign(last.Seal.message())
	}
	for name, alter := range map[string]func([]Batch) []Batch{
		"facts withheld":  func(x []Batch) []Batch { x[0].Records[0] = x[0].Records[0].HeaderOnly(); return x },
		"and digest anew": func(x []Batch) []Batch { x[0].Records[0].Text = nil; x[0].Seal.Digest = x[0].digest(); return x },
		"another's key":   func(x []Batch) []Batch { x[1].Records[0].Text = nil; resign(x); return x },
		"a batch skipped": func(x []Batch) []Batch { return x[1:] },
		"an item dropped": func(x []Batch) []Batch { x[1].Records = x[1].Records[:1]; return x },
		"no signature":    func(x []Batch) []Batch { x[1].Seal.Signature = nil; return x },
	} {
		batches := slices.Clone(hub.batches[1:])
		for i := range batches {
			batches[i].Records = slices.Clone(batches[i].Records)
		}
		if err := b.Receive(t.Context(), a.origin, alter(batches)); !errors.Is(err, ErrUnverified) || b.stream(a.origin).last.Load() != 2 {
			t.Errorf("%s: %v", name, err)
		}
	}
	hub.pull(t, b)
}

func TestRepairFromTheHub(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	addIn(t, l, "shared", 3)  // 2 to 4
	addIn(t, l, "private", 2) // 5 and 6
	share(t, l, schema.DiscloseText, "shared")
	var hub sent
	hub.push(t, l)
	s := stop(t, l)
	for seq := 3; seq <= 5; seq++ {
		s.flip(t, seq, 100)
	}
	report, err := Repair(t.Context(), string(s.home), RepairOptions{Hub: hub.feeds})
	if err != nil || report.Restored != 2 || len(report.Gaps) != 1 || report.Gaps[0].From != 5 || report.Gaps[0].To != 5 {
		t.Fatalf("got %+v, %v", report, err)
	}
	l, other := open(t, string(s.home)), open(t, t.TempDir())
	wantPrompts(t, l, 2, 4)
	wantSigned(t, l)
	hub.push(t, l)
	hub.pull(t, other)
}

func TestADamagedCopyIsCutAndFetchedAgain(t *testing.T) {
	t.Parallel()
	a, b := open(t, t.TempDir()), open(t, t.TempDir())
	addIn(t, a, "p", 5)
	share(t, a, schema.DiscloseText)
	var hub sent
	hub.push(t, a)
	hub.pull(t, b)
	must(t, b.Close())
	for found, err := range b.stream(a.origin).messages(10, 10) {
		must(t, err)
		flip(t, b.home.stream(a.origin).Path(1), found.Place.Offset+100, 1)
	}
	report, err := Repair(t.Context(), string(b.home), RepairOptions{})
	if want := []schema.Mark{{Origin: a.origin, Position: 9}}; err != nil || !slices.Equal(report.Cut, want) {
		t.Fatalf("got %+v, %v", report, err)
	}
	b = open(t, string(b.home))
	hub.pull(t, b)
	if got := sharedOf(t, b, a.origin); !slices.Equal(got, sharedOf(t, a, a.origin)) {
		t.Errorf("got %v", got)
	}
}

func TestAForkEndsInANewOriginAndLosesNothing(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	share(t, l, schema.DiscloseText, "shared")
	addIn(t, l, "shared", 1)  // 3
	addIn(t, l, "private", 1) // 4
	copied, _ := backUp(t, l)
	addIn(t, l, "shared", 1)
	var hub sent
	hub.push(t, l)

	twin := open(t, copied)
	for range 2 {
		if _, err := twin.NextBatch(t.Context(), hub.batches[0].Seal); !errors.Is(err, ErrForked) {
			t.Fatalf("at %d: %v", twin.Head().Seq, err)
		}
		addIn(t, twin, "shared", 1) // 5 and 6
	}
	must(t, twin.Close())
	renewal, err := NewOrigin(t.Context(), copied, hub.feeds, Options{})
	if want := (schema.Fork{Origin: l.origin, Common: 4, Carried: 4}); err != nil || renewal.Fork != want {
		t.Fatalf("got %+v, %v", renewal, err)
	}
	twin = open(t, copied)
	hub.pull(t, twin)
	var kept []string
	for _, origin := range []string{l.origin, renewal.Origin} {
		all, err := readAll(t, twin, origin, 1, 0)
		must(t, err)
		for _, e := range all {
			if e.Text.Prompt != "" {
				kept = append(kept, e.Text.Prompt)
			}
		}
	}
	if !slices.Equal(kept, []string{promptOf(3), promptOf(5), promptOf(4), promptOf(5), promptOf(6)}) {
		t.Errorf("kept %q", kept)
	}
	if got := sharedOf(t, twin, twin.origin); !slices.Equal(got, []string{"1", "2", "4t", "5t", "6"}) {
		t.Errorf("the new origin shares %v", got)
	}
}

func TestReaderFollowsAnOpenLog(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	r, err := OpenReader(string(l.home))
	must(t, err)
	last := func() (last *schema.Event) {
		must(t, r.Wait(t.Context()))
		for e, err := range r.Read(t.Context(), l.origin, 1, 0) {
			must(t, err)
			last = e
		}
		return last
	}
	add(t, l, 2)
	if e := last(); e.Text.Prompt != promptOf(3) {
		t.Errorf("got %+v", e)
	}
	must(t, l.Forget("s0"))
	if e := last(); e.Missing != schema.TextErased || r.Erasures() != 1 {
		t.Errorf("got %+v", e)
	}
}
