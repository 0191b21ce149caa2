package events

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/harness/harness/events/atomicfile"
	"github.com/harness/harness/events/internal/blocks"
	"github.com/harness/harness/schema"
)

// stopped is a log that is not open, and where each of its events is.
type stopped struct {
	home   layout
	origin string
	dir    blocks.Dir
	places []blocks.Place
}

func stop(t *testing.T, l *Log) stopped {
	t.Helper()
	must(t, l.Close())
	s := stopped{home: l.home, origin: l.origin, dir: l.home.stream(l.origin), places: make([]blocks.Place, 1)}
	for found, err := range s.dir.Scan(blocks.Place{}) {
		must(t, err)
		s.places = append(s.places, found.Place)
	}
	return s
}

func flip(t *testing.T, path string, offset int64, mask byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	var one [1]byte
	_, err = file.ReadAt(one[:], offset)
	must(t, err)
	one[0] ^= mask
	_, err = file.WriteAt(one[:], offset)
	must(t, errors.Join(err, file.Close()))
}

func (s stopped) flip(t *testing.T, seq int, offset int64) {
	t.Helper()
	flip(t, s.dir.Path(s.places[seq].Block), s.places[seq].Offset+offset, 0x10)
}

// rewrite changes records and gives them good checksums, as only a person would.
func (s stopped) rewrite(t *testing.T, change func(*Entry)) {
	t.Helper()
	old := streamIn(s.home.streams(), s.origin, true)
	built, err := writeStream(t.TempDir(), s.origin, true, func(w *streamWriter) error {
		for entry, err := range old.survivors(t.Context(), 1) {
			must(t, err)
			change(&entry)
			must(t, w.add(entry))
		}
		return nil
	})
	must(t, errors.Join(err, os.RemoveAll(string(s.dir))))
	must(t, atomicfile.Move(string(built.dir), string(s.dir)))
}

func wantDamage(t *testing.T, err error, from, to uint64) {
	t.Helper()
	if damage, ok := errors.AsType[*DamageError](err); !ok || damage.From != from || damage.To != to {
		t.Fatalf("want damage from %d to %d, got %v", from, to, err)
	}
}

func TestEveryFlippedByteIsFoundWhileRunning(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 1)
	add(t, l, 1)
	dir := l.home.stream(l.origin)
	var starts []int64
	for found, err := range dir.Scan(blocks.Place{}) {
		must(t, err)
		starts = append(starts, found.Place.Offset)
	}
	block, err := os.ReadFile(dir.Path(1))
	must(t, err)
	seq := uint64(0)
	for offset := range int64(len(block)) {
		if int(seq) < len(starts) && offset == starts[seq] {
			seq++
		}
		for _, mask := range []byte{0x01, 0x80} {
			flip(t, dir.Path(1), offset, mask)
			_, err := readAll(t, l, l.origin, 1, 0)
			wantDamage(t, err, seq, seq)
			if !strings.Contains(err.Error(), "1.blk") {
				t.Fatalf("byte %d: %v does not name the file", offset, err)
			}
			flip(t, dir.Path(1), offset, mask)
		}
	}
	wantPrompts(t, l, 2, 3)
}

func TestDamageIsReportedPreservedAndRepaired(t *testing.T) {
	t.Parallel()
	const last = 101
	for name, c := range map[string]struct {
		harm     func(*testing.T, stopped)
		from, to uint64
		// unseen says that only reading finds it, and lost is the gap if it is not the damage.
		unseen bool
		lost   []schema.Gap
	}{
		"flipped bit":          {harm: func(t *testing.T, s stopped) { s.flip(t, 40, 200) }, from: 40, to: 40},
		"flipped length":       {harm: func(t *testing.T, s stopped) { s.flip(t, 40, 1) }, from: 40, to: 40},
		"flipped subject size": {harm: func(t *testing.T, s stopped) { s.flip(t, 40, 20) }, from: 40, to: 40},
		"first event":          {harm: func(t *testing.T, s stopped) { s.flip(t, 1, 200) }, from: 1, to: 1},
		"last event":           {harm: func(t *testing.T, s stopped) { s.flip(t, last, 200) }, from: last, to: last},
		"lost tail": {from: 90, to: last, harm: func(t *testing.T, s stopped) {
			must(t, os.Truncate(s.dir.Path(1), s.places[90].Offset))
		}},
		"tail lost within an event": {from: 90, to: last, harm: func(t *testing.T, s stopped) {
			must(t, os.Truncate(s.dir.Path(1), s.places[90].Offset+50))
		}},
		"everything": {from: 1, to: last, harm: func(t *testing.T, s stopped) { must(t, os.RemoveAll(s.home.store())) }},
		"meta file":  {harm: func(t *testing.T, s stopped) { flip(t, filepath.Join(string(s.dir), "meta.inf"), 30, 1) }},
		"head mark":  {harm: func(t *testing.T, s stopped) { must(t, os.WriteFile(s.home.mark(), []byte("{"), 0o600)) }},
		"no mark":    {harm: func(t *testing.T, s stopped) { must(t, os.Remove(s.home.mark())) }},
		"edited header": {from: 40, to: 41, unseen: true, lost: []schema.Gap{{From: 40, To: 40, Events: 1}},
			harm: func(t *testing.T, s stopped) {
				s.rewrite(t, func(e *Entry) {
					if e.Event.Seq == 40 {
						e.Record.Header = bytes.Replace(e.Record.Header, []byte("claude"), []byte("cursor"), 1)
					}
				})
			}},
		"edited last header": {from: last, to: last, harm: func(t *testing.T, s stopped) {
			s.rewrite(t, func(e *Entry) {
				if e.Event.Seq == last {
					e.Record.Header = bytes.Replace(e.Record.Header, []byte("claude"), []byte("cursor"), 1)
				}
			})
		}},
	} {
		for _, withBackup := range []bool{false, true} {
			t.Run(name+map[bool]string{true: " with a backup"}[withBackup], func(t *testing.T) {
				t.Parallel()
				l := open(t, t.TempDir())
				add(t, l, last-1)
				var options RepairOptions
				if withBackup {
					options.Backups = []string{t.TempDir()}
					_, err := l.Backup(t.Context(), options.Backups[0])
					must(t, err)
				}
				s := stop(t, l)
				c.harm(t, s)
				before, _ := os.ReadFile(s.dir.Path(1))

				l = open(t, string(s.home))
				_, err := readAll(t, l, s.origin, 1, 0)
				wantDamage(t, err, c.from, c.to)
				if !c.unseen {
					wantDamage(t, l.Append(t.Context(), prompts(l, 1)), c.from, c.to)
				}
				must(t, l.Close())

				report, err := Repair(t.Context(), string(s.home), options)
				must(t, err)
				if kept, _ := os.ReadFile(layout(report.SetAside).stream(s.origin).Path(1)); !bytes.Equal(kept, before) || len(report.Found) == 0 {
					t.Errorf("the damaged block was not reported and kept as it was: %+v", report)
				}
				want := c.lost
				if want == nil && c.from > 0 {
					want = []schema.Gap{{From: c.from, To: c.to, Events: c.to - c.from + 1}}
				}
				if withBackup {
					want = nil
				}
				wantRepaired(t, open(t, string(s.home)), last, want)
			})
		}
	}
}

// wantRepaired checks that all but the gaps is there, that they are on record, and that the log goes on.
func wantRepaired(t *testing.T, l *Log, last uint64, gaps []schema.Gap) {
	t.Helper()
	must(t, l.Damage())
	add(t, l, 2)
	all, err := readAll(t, l, l.origin, 1, 0)
	must(t, err)
	if len(all) != int(last)+len(gaps)+2 {
		t.Fatalf("the log has %d events", len(all))
	}
	var recorded []schema.Gap
	for _, e := range all {
		lost := len(gaps) > 0 && gaps[0].From <= e.Seq && e.Seq <= gaps[0].To
		if e.Kind == schema.LogGap {
			e.Facts.Gap.Before = nil
			recorded = append(recorded, *e.Facts.Gap)
		} else if lost != (e.Kind == schema.LogLost) || !lost && e.Seq > 1 && e.Text.Prompt != promptOf(e.Seq) {
			t.Fatalf("event %d reads as %+v", e.Seq, e)
		}
	}
	if !reflect.DeepEqual(recorded, gaps) {
		t.Errorf("recorded gaps %+v, want %+v", recorded, gaps)
	}
	wantSigned(t, l)
}

func wantSigned(t *testing.T, l *Log) {
	t.Helper()
	var chain Chain
	for r, err := range l.Records(t.Context(), l.origin, 1, 0) {
		must(t, err)
		_, err = chain.Add(r)
		must(t, err)
	}
	head, err := l.SignedHead()
	must(t, errors.Join(err, chain.Check(head)))
}

func TestMissingMiddleBlock(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	batch := prompts(l, 20)
	for _, e := range batch {
		e.Facts.Native = strings.Repeat("x", 1<<20)
	}
	must(t, l.Append(t.Context(), batch))
	s := stop(t, l)
	gap := schema.Gap{}
	for seq, place := range s.places {
		if place.Block == 2 {
			gap.To, gap.Events = uint64(seq), gap.Events+1
		}
	}
	gap.From = gap.To - gap.Events + 1
	must(t, os.Remove(s.dir.Path(2)))

	l = open(t, string(s.home))
	wantDamage(t, l.Damage(), gap.From, gap.To)
	wantPrompts(t, l, gap.To+1, 21)
	must(t, l.Close())
	_, err := Repair(t.Context(), string(s.home), RepairOptions{})
	must(t, err)
	wantRepaired(t, open(t, string(s.home)), 21, []schema.Gap{gap})
}

func TestStrippedFactsAreDamage(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 5)
	s := stop(t, l)
	s.rewrite(t, func(e *Entry) {
		if e.Event.Seq == 3 {
			e.Record = e.Record.HeaderOnly()
		}
	})
	_, err := readAll(t, open(t, string(s.home)), s.origin, 1, 0)
	wantDamage(t, err, 3, 3)
}

// crash copies an open log as a killed process would leave it.
func crash(t *testing.T, l *Log) stopped {
	t.Helper()
	l.marker.saving.Lock()
	home := layout(t.TempDir())
	for i, path := range []string{l.home.stream(l.origin).Path(1), l.home.textKeys(), l.home.signingKey(), l.home.mark(), l.home.acked()} {
		to := home.parts()[i]
		if i == 0 {
			to = home.stream(l.origin).Path(1)
		}
		must(t, atomicfile.Copy(path, to))
	}
	l.marker.saving.Unlock()
	s := stop(t, l)
	s.home, s.dir = home, home.stream(l.origin)
	return s
}

func TestAfterACrash(t *testing.T) {
	t.Parallel()
	t.Run("a half-written event is not damage", func(t *testing.T) {
		l := open(t, t.TempDir())
		add(t, l, 3)
		s := crash(t, l)
		block, err := os.ReadFile(s.dir.Path(1))
		must(t, err)
		must(t, os.WriteFile(s.dir.Path(1), append(block, block[:100]...), 0o600))
		wantRepaired(t, open(t, string(s.home)), 4, nil)
	})
	t.Run("creation goes on from any step", func(t *testing.T) {
		for _, undone := range [][]string{{"head"}, {"head", "head.acked"}, {"head", "head.acked", "log"}, {"head", "head.acked", "log", "keys"}} {
			s := stop(t, open(t, t.TempDir()))
			for _, name := range undone {
				must(t, os.RemoveAll(s.home.path(name)))
			}
			l := open(t, string(s.home))
			add(t, l, 2)
			wantRepaired(t, open(t, string(crash(t, l).home)), 3, nil)
		}
	})
	t.Run("a swap is finished", func(t *testing.T) {
		l := open(t, t.TempDir())
		add(t, l, 3)
		s := stop(t, l)
		stream := string(s.dir)[len(s.home):]
		must(t, atomicfile.Move(string(s.dir), s.home.path("log", "scratch", s.origin)))
		must(t, atomicfile.SaveJSON(s.home.swapping(), []move{{stream, "damaged/old"}, {"log/scratch/" + s.origin, stream}}))
		wantRepaired(t, open(t, string(s.home)), 4, nil)
	})
	t.Run("a tail newer than the signed mark is missed", func(t *testing.T) {
		l := open(t, t.TempDir())
		add(t, l, 3)
		s := crash(t, l)
		must(t, os.Truncate(s.dir.Path(1), s.places[3].Offset))
		wantDamage(t, open(t, string(s.home)).Damage(), 3, 4)
	})
}

func TestBlockErasedWhileRunningIsSalvaged(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 9)
	for found, err := range l.stream(l.origin).messages(4, 4) {
		must(t, err)
		flip(t, l.home.stream(l.origin).Path(1), found.Place.Offset+100, 1)
		_, err = readAll(t, l, l.origin, 1, 0)
		wantDamage(t, err, 4, 4)
		must(t, l.Close())
		must(t, os.Truncate(l.home.stream(l.origin).Path(1), found.Place.Offset))
	}
	_, err := Repair(t.Context(), string(l.home), RepairOptions{})
	must(t, err)
	wantRepaired(t, open(t, string(l.home)), 10, []schema.Gap{{From: 4, To: 4, Events: 1}})
}

func TestRepairOfASoundLogChangesNothing(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 5)
	s := stop(t, l)
	report, err := Repair(t.Context(), string(s.home), RepairOptions{})
	if err != nil || report.Changed() {
		t.Fatalf("got %+v, %v", report, err)
	}
	wantRepaired(t, open(t, string(s.home)), 6, nil)
}

func TestStoreLimitIsAClearErrorAndPasses(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	l, err := Open(home, Options{MaxBytes: 20_000})
	must(t, err)
	for err == nil {
		err = l.Append(t.Context(), prompts(l, 3))
	}
	if used, limit := l.Usage(); !errors.Is(err, ErrFull) || used > limit || used < limit*3/4 {
		t.Fatalf("at %d of %d bytes: %v", used, limit, err)
	}
	last := l.Head().Seq
	must(t, l.Close())
	wantRepaired(t, open(t, home), last, nil)
}

func TestAFailedServerIsReplaced(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 2)
	l.server.conn.Close()
	if err := l.Append(t.Context(), prompts(l, 2)); err == nil || l.Head().Seq != 3 {
		t.Fatalf("head %d, error %v", l.Head().Seq, err)
	}
	wantRepaired(t, l, 3, nil)
}
