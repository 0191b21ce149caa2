package memory_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

const day = 24 * time.Hour

// world is the logs of three machines: desk and laptop are one operator's, and stranger is another's.
type world struct {
	t     testing.TB
	store *projections.Store
	logs  map[string][]*schema.Event
	now   schema.Time
}

func openViews(t testing.TB) *projections.Store {
	store, err := projections.Open("", memory.View, projects.View, trust.View)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, store: openViews(t), logs: map[string][]*schema.Event{}, now: schema.Time(1000 * day)}
	for _, pair := range [][2]string{{"desk", "dev"}, {"laptop", "dev"}, {"stranger", "other"}} {
		e := new(schema.Event)
		e.Kind, e.Facts.Identity = schema.OriginCreated, &schema.Identity{Operator: pair[1]}
		w.log(pair[0], e)
	}
	return w
}

func (w *world) log(origin string, e *schema.Event) {
	w.now = w.now.Add(time.Second)
	e.Origin, e.Recorded, e.Seq = origin, w.now, uint64(len(w.logs[origin])+1)
	e.Position, w.logs[origin] = e.Seq, append(w.logs[origin], e)
	w.store.Apply(e)
}

func (w *world) viewer() memory.Viewer {
	return memory.Viewer{Origin: "desk", Project: "shop", Now: w.now}
}

func (w *world) add(origin, text string, facts schema.Memory) *memory.Entry {
	if facts.Plane == "" {
		facts.Plane = schema.PlaneProject
	}
	e := memory.Add("shop", w.now.String(), facts, schema.MemoryBody{Text: text})
	w.log(origin, e)
	entry, _ := memory.Get(w.store, w.viewer(), e.Facts.Memory.ID)
	return &entry
}

func (w *world) injects(want string) {
	w.t.Helper()
	var texts []string
	for _, entry := range memory.Top(w.store, w.viewer(), 10) {
		texts = append(texts, entry.Text)
	}
	if got := strings.Join(texts, " "); got != want {
		w.t.Errorf("injects %q, want %q", got, want)
	}
}

// converges folds the logs again, interleaved at random.
func (w *world) converges() {
	w.t.Helper()
	for seed := range uint64(8) {
		random, again := rand.New(rand.NewPCG(seed, 0)), openViews(w.t)
		left := [][]*schema.Event{w.logs["desk"], w.logs["laptop"], w.logs["stranger"]}
		for len(left) > 0 {
			i := random.IntN(len(left))
			again.Apply(left[i][0])
			if left[i] = left[i][1:]; len(left[i]) == 0 {
				left = slices.Delete(left, i, i+1)
			}
		}
		if digest(w.t, again) != digest(w.t, w.store) {
			w.t.Fatalf("seed %d gives other views", seed)
		}
	}
}

func TestRetiredEntriesAreNeverInjected(t *testing.T) {
	w := newWorld(t)
	a := w.add("desk", "A", schema.Memory{})
	b := w.add("laptop", "B", schema.Memory{Supersedes: a.ID})
	w.add("desk", "brief", schema.Memory{Expires: w.now.Add(time.Hour)})
	w.injects("brief B")
	w.now = w.now.Add(time.Hour)
	w.injects("B")
	w.log("desk", memory.Forget(b))
	w.injects("")
	w.converges()
}

func TestRanking(t *testing.T) {
	w := newWorld(t)
	old := w.add("desk", "old", schema.Memory{})
	w.add("desk", "decided", schema.Memory{Type: schema.MemoryDecision})
	w.add("desk", "mine", schema.Memory{Plane: schema.PlanePersonal})
	w.add("laptop", "new", schema.Memory{})
	w.injects("decided new mine old")
	w.log("laptop", memory.Pin(old, true))
	w.injects("old decided new mine")
	w.log("desk", memory.Pin(old, false))
	w.injects("decided new mine old")
	if elsewhere := memory.Top(w.store, memory.Viewer{Origin: "desk", Project: "blog", Now: w.now}, 10); len(elsewhere) != 1 || elsewhere[0].Text != "mine" {
		t.Errorf("another project sees %+v", elsewhere)
	}
	w.converges()
}

func TestWhatIsUnapprovedChangesNothing(t *testing.T) {
	w := newWorld(t)
	a := w.add("desk", "A", schema.Memory{})
	poisoned := w.add("desk", "poisoned", schema.Memory{Supersedes: a.ID, Untrusted: true})
	theirs := w.add("stranger", "theirs", schema.Memory{Supersedes: a.ID})
	w.add("stranger", "same-id", schema.Memory{ID: a.ID})
	w.log("stranger", memory.Forget(a))
	w.log("stranger", memory.Approve(poisoned))
	w.log("stranger", memory.Approve(theirs))
	w.injects("A")

	w.log("laptop", memory.Approve(theirs))
	w.injects("theirs")
	// An approval is of one wording.
	w.add("stranger", "reworded", schema.Memory{ID: theirs.ID})
	w.injects("A")
	w.converges()
}

func (w *world) learn(key string, sessions ...string) {
	entry := w.add("desk", key, schema.Memory{Lesson: &schema.Lesson{Key: key, Gate: "test", Fingerprint: key}})
	for i, session := range sessions {
		e := new(schema.Event)
		e.Kind, e.Session, e.Facts.Memory = schema.LessonRecurred, session, &schema.Memory{ID: entry.ID}
		w.log([]string{"desk", "laptop"}[i%2], e)
	}
}

func (w *world) lessons(gate, failure string) (all []memory.Lesson) {
	settings := &policy.Default().Intelligence.Lessons
	all = slices.DeleteFunc(memory.Lessons(w.store, w.viewer(), settings), func(l memory.Lesson) bool { return l.Tier == memory.TierCore })
	memory.Rank(all, settings, gate, failure)
	return all
}

func (w *world) teaches(want string) {
	w.t.Helper()
	var got []string
	for _, l := range w.lessons("", "") {
		got = append(got, l.Text+":"+string(l.State)+":"+strconv.Itoa(int(l.Confidence/10_000)))
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func TestGardening(t *testing.T) {
	w := newWorld(t)
	w.learn("once", "s1", "s1", "s1")
	w.learn("twice", "s1", "s2")
	w.learn("often", "s1", "s2", "s3", "s4")
	w.add("desk", "hand", schema.Memory{Lesson: &schema.Lesson{Key: "hand"}})
	w.add("desk", "far", schema.Memory{Lesson: &schema.Lesson{Key: "hand"}, Plane: schema.PlanePersonal, Pinned: true})
	w.teaches("hand:active:80 often:active:79 once:candidate:55 twice:active:70")

	// Being shown does not renew a lesson. 0.55 × exp(−0.02 × hours) passes 0.05 at 120 hours.
	w.now = w.now.Add(119 * time.Hour)
	shown := new(schema.Event)
	shown.Kind, shown.Facts.Decision = schema.Stop, &schema.Decision{Notes: []schema.Note{
		{Rule: "test", Name: memory.ShownNote, Value: memory.LessonID(schema.PlaneProject, "shop", "once")},
	}}
	w.log("desk", shown)
	w.teaches("hand:active:80 often:active:79 once:candidate:55 twice:active:70")
	w.now = w.now.Add(2 * time.Hour)
	w.teaches("hand:active:80 often:active:79 twice:active:70")

	w.add("desk", "idle", schema.Memory{Lesson: &schema.Lesson{Key: "idle"}})
	w.now = w.now.Add(91 * day)
	w.teaches("far:active:80 idle:quarantined:80 often:active:79 twice:active:70")
	w.now = w.now.Add(90 * day)
	w.teaches("far:active:80 often:active:79 twice:active:70")
	w.converges()
}

func TestLessonsRankByRelevanceAndAge(t *testing.T) {
	w := newWorld(t)
	add := func(text, gate string, plane schema.Plane, tokens ...string) {
		w.log("desk", memory.Add("shop", text, schema.Memory{Plane: plane, Lesson: &schema.Lesson{Key: text, Gate: gate}}, schema.MemoryBody{Text: text, Tokens: tokens}))
	}
	add("stale", "test", schema.PlaneProject)
	w.now = w.now.Add(5 * day)
	add("token", "test", schema.PlaneProject, "timeout")
	add("gate", "test", schema.PlaneProject)
	add("global", "test", schema.PlanePersonal)
	add("lint", "lint", schema.PlaneProject)
	var got []string
	for _, l := range w.lessons("test", "a TIMEOUT") {
		got = append(got, l.Text)
	}
	if want := []string{"token", "gate", "global", "lint", "stale"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDecayIsExponential(t *testing.T) {
	for _, hours := range []int{0, 1, 34, 35, 120, 900, 1_000_000} {
		got, want := memory.Decay(20_000, time.Duration(hours)*time.Hour), math.Exp(-0.02*float64(hours))*1e9
		if math.Abs(float64(got)-want) > 10 {
			t.Errorf("after %d hours: %d, want %.0f", hours, got, want)
		}
	}
}

func BenchmarkTopOfTenThousand(b *testing.B) {
	w := newWorld(b)
	for range 10_000 {
		w.add("desk", "The cart keeps its totals in cents.", schema.Memory{})
	}
	if err := w.store.Persist(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if len(memory.Top(w.store, w.viewer(), 40)) != 40 {
			b.Fatal("too few")
		}
	}
}

func digest(t testing.TB, store *projections.Store) string {
	snapshot, err := store.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	sum, err := snapshot.Digest()
	if err = errors.Join(err, snapshot.Close()); err != nil {
		t.Fatal(err)
	}
	return sum
}
