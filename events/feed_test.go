package events_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/internal/logtest"

	"github.com/harness/harness/schema"
)

func TestOnlyWhatIsSharedLeaves(t *testing.T) {
	t.Parallel()
	a, b := logtest.Open(t, t.TempDir()), logtest.Open(t, t.TempDir())
	var hub logtest.Hub
	step := func(want ...string) {
		t.Helper()
		hub.Push(t, a)
		hub.Pull(t, b)
		here, there := logtest.SharedOf(t, a, a.Origin()), logtest.SharedOf(t, b, a.Origin())
		if !slices.Equal(here, want) || !slices.Equal(there, want) {
			t.Fatalf("shared %v here and %v there, want %v", here, there, want)
		}
	}
	for _, project := range []string{"open", "quiet", "closed", ""} {
		logtest.AddIn(t, a, project, 1) // 2 to 5
	}
	personal := logtest.Prompts(a, 1) // 6
	personal[0].Facts.Memory = &schema.Memory{Plane: schema.PlanePersonal}
	must(t, a.Append(t.Context(), personal))
	step("1")
	if len(hub.Keys) > 0 {
		t.Fatal("a key left before anything was shared")
	}
	logtest.Share(t, a, schema.DiscloseFacts, "quiet") // 7
	step("1", "3", "7")
	logtest.Share(t, a, schema.DiscloseHeader, "closed") // 8
	logtest.Share(t, a, schema.DiscloseText)             // 9
	step("1", "2t", "3", "5", "7", "8", "9")
	logtest.Share(t, a, schema.DiscloseText, "quiet") // 10
	logtest.AddIn(t, a, "quiet", 1)
	logtest.AddIn(t, a, "closed", 1)
	step("1", "2t", "3", "5", "7", "8", "9", "10", "11t")
}

func TestASettingFollowsItsProjectToANewID(t *testing.T) {
	t.Parallel()
	a, b := logtest.Open(t, t.TempDir()), logtest.Open(t, t.TempDir())
	logtest.Share(t, a, schema.DiscloseText, "open") // 2
	logtest.AddIn(t, a, "open-now", 1)               // 3
	rename := func(was string) {
		batch := logtest.Prompts(a, 3)
		for _, e := range batch {
			e.Project = was + "-now"
		}
		batch[1].Kind, batch[1].Facts.Checkout = schema.ProjectAlias, &schema.Checkout{Was: was}
		must(t, a.Append(t.Context(), batch))
	}
	rename("open") // 4 to 6
	if got := logtest.SharedOf(t, a, a.Origin()); !slices.Equal(got, []string{"1", "2", "4t", "5t", "6t"}) {
		t.Errorf("shared %v", got)
	}
	logtest.Share(t, a, schema.DiscloseHeader, "closed") // 7
	logtest.Share(t, a, schema.DiscloseText)             // 8
	rename("closed")
	var hub logtest.Hub
	hub.Push(t, a)
	hub.Pull(t, b)
	for _, l := range []*events.Log{a, b} {
		if got := logtest.SharedOf(t, l, a.Origin()); !slices.Equal(got, []string{"1", "2", "3t", "4t", "5t", "6t", "7", "8"}) {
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
			a, b := logtest.Open(t, t.TempDir()), logtest.Open(t, t.TempDir())
			levels := []schema.Disclosure{schema.DiscloseHeader, schema.DiscloseFacts, schema.DiscloseText}
			var often, once logtest.Hub
			logtest.AddIn(t, a, "p0", int(seed%2)*2*events.MaxBatchItems+1)
			for range 40 {
				switch project := fmt.Sprint("p", random.IntN(4)); random.IntN(8) {
				case 0:
					logtest.Share(t, a, levels[random.IntN(3)], project)
				case 1:
					logtest.Share(t, a, levels[random.IntN(3)])
				case 2:
					rotate(t, a)
				case 3:
					often.Push(t, a)
					// One batch at a time, each time as if after a restart.
					for _, batch := range often.Batches {
						must(t, b.Receive(t.Context(), a.Origin(), []events.Batch{batch}))
						b.DropFeedCheckers()
					}
				default:
					logtest.AddIn(t, a, project, 1+random.IntN(3))
				}
			}
			once.Push(t, a)
			once.Pull(t, b)
			var want, got []schema.Record
			for _, batch := range once.Batches {
				want = append(want, batch.Records...)
			}
			folded := map[uint64]bool{}
			for entry, err := range b.Entries(t.Context(), a.Origin(), 1, 0) {
				must(t, err)
				if got = append(got, entry.Record); len(entry.Record.Facts) > 0 && folded[entry.Event.Seq] {
					t.Fatalf("event %d would be folded twice", entry.Event.Seq)
				}
				folded[entry.Event.Seq] = len(entry.Record.Facts) > 0
			}
			if !reflect.DeepEqual(got, want) || !slices.Equal(logtest.SharedOf(t, a, a.Origin()), logtest.SharedOf(t, b, a.Origin())) {
				t.Error("the copy is not the feed")
			}
		})
	}
}

func TestAlteredFeedsAreRefused(t *testing.T) {
	t.Parallel()
	a, b, stranger := logtest.Open(t, t.TempDir()), logtest.Open(t, t.TempDir()), logtest.Open(t, t.TempDir())
	logtest.Share(t, a, schema.DiscloseText)
	var hub logtest.Hub
	hub.Push(t, a)
	hub.Pull(t, b)
	for range 2 {
		logtest.AddIn(t, a, "p", 2)
		hub.Push(t, a)
	}
	resign := func(batches []events.Batch) {
		last := &batches[1]
		last.Seal.Digest, last.Seal.Key = last.ComputeDigest(), stranger.PublicKey()
		last.Seal.Signature = stranger.Sign(last.Seal.SignedMessage())
	}
	for name, alter := range map[string]func([]events.Batch) []events.Batch{
		"facts withheld": func(x []events.Batch) []events.Batch { x[0].Records[0] = x[0].Records[0].HeaderOnly(); return x },
		"and digest anew": func(x []events.Batch) []events.Batch {
			x[0].Records[0].Text = nil
			x[0].Seal.Digest = x[0].ComputeDigest()
			return x
		},
		"another's key":   func(x []events.Batch) []events.Batch { x[1].Records[0].Text = nil; resign(x); return x },
		"a batch skipped": func(x []events.Batch) []events.Batch { return x[1:] },
		"an item dropped": func(x []events.Batch) []events.Batch { x[1].Records = x[1].Records[:1]; return x },
		"no signature":    func(x []events.Batch) []events.Batch { x[1].Seal.Signature = nil; return x },
	} {
		batches := slices.Clone(hub.Batches[1:])
		for i := range batches {
			batches[i].Records = slices.Clone(batches[i].Records)
		}
		err := b.Receive(t.Context(), a.Origin(), alter(batches))
		if !errors.Is(err, events.ErrUnverified) || b.Store().Stream(a.Origin()).Last() != 2 {
			t.Errorf("%s: %v", name, err)
		}
	}
	hub.Pull(t, b)
}

func TestReaderFollowsAnOpenLog(t *testing.T) {
	t.Parallel()
	l := logtest.Open(t, t.TempDir())
	r, err := events.OpenReader(string(l.Store().Home))
	must(t, err)
	last := func() (last *schema.Event) {
		must(t, r.Wait(t.Context()))
		for e, err := range r.Read(t.Context(), l.Origin(), 1, 0) {
			must(t, err)
			last = e
		}
		return last
	}
	logtest.Add(t, l, 2)
	if e := last(); e.Text.Prompt != logtest.PromptOf(3) {
		t.Errorf("got %+v", e)
	}
	must(t, l.Forget("s0"))
	if e := last(); e.Missing != schema.TextErased || r.Erasures() != 1 {
		t.Errorf("got %+v", e)
	}
}
