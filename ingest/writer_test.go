package ingest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/builtin"
	"github.com/harness/harness/schema"
)

var errInjected = errors.New("an injected failure")

// faultySteps are the real steps, with places to fail or to wait. The count is of the calls so far, from 1.
type faultySteps struct {
	writerSteps
	afterStage, beforeAppend, afterAppend func(count int64) error
	stages, appends                       atomic.Int64
}

func inject(fault func(int64) error, count int64) error {
	if fault == nil {
		return nil
	}
	return fault(count)
}

func (f *faultySteps) stage(drafts []*intake.Draft) (group, error) {
	g, err := f.writerSteps.stage(drafts)
	return g, errors.Join(err, inject(f.afterStage, f.stages.Add(1)))
}

func (f *faultySteps) append(ctx context.Context, g group) error {
	count := f.appends.Add(1)
	if err := inject(f.beforeAppend, count); err != nil {
		return err
	}
	return errors.Join(f.writerSteps.append(ctx, g), inject(f.afterAppend, count))
}

func openFaulty(t *testing.T, faults *faultySteps) *Pipeline {
	t.Parallel()
	p, err := Open(t.Context(), wire.Home(t.TempDir()), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	p.writer.Pause(func() { faults.writerSteps, p.writer.steps = p.writer.steps, faults })
	return p
}

// submitNamed submits prompts that say NAME/0, NAME/1 and so on. The same name gives the same delivery keys.
func submitNamed(ctx context.Context, p *Pipeline, name string, count int) ([]Receipt, error) {
	drafts := make([]*intake.Draft, count)
	for i := range drafts {
		e := &schema.Event{Header: schema.Header{Kind: schema.PromptSubmit, Source: schema.SourceHook, Provider: schema.Claude}}
		e.Session, e.Facts.SessionName = schema.SessionID(schema.Claude, "s"), "s"
		e.Text.Prompt = fmt.Sprint(name, "/", i)
		e.Delivery = schema.DeliveryKey(e.Text.Prompt)
		drafts[i] = p.Prepare(nil, e)
	}
	return p.Submit(ctx, drafts...)
}

// submitLater is submitNamed on another goroutine.
func submitLater(ctx context.Context, p *Pipeline, name string, count int) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := submitNamed(ctx, p, name, count)
		result <- err
	}()
	return result
}

// loggedPrompts returns the prompts in the log. It fails the test unless the views are just what the log gives.
func loggedPrompts(t *testing.T, p *Pipeline) (prompts []string) {
	t.Helper()
	folded, err := projections.Open("", builtin.Views()...)
	if err != nil {
		t.Fatal(err)
	}
	for e, err := range p.log.Read(t.Context(), p.log.Origin(), 1, 0) {
		if err != nil {
			t.Fatal(err)
		}
		folded.Apply(e)
		if e.Kind == schema.PromptSubmit {
			prompts = append(prompts, e.Text.Prompt)
		}
	}
	want, err := folded.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	err = p.ReadSnapshot(t.Context(), func(got *projections.Snapshot) error {
		if key := got.FirstDifference(want); key != "" {
			return fmt.Errorf("the views differ from the log at %q", key)
		}
		return nil
	})
	if err = errors.Join(err, want.Close(), folded.Discard()); err != nil {
		t.Fatal(err)
	}
	return prompts
}

func wantLogged(t *testing.T, p *Pipeline, want string) {
	t.Helper()
	if got := strings.Join(loggedPrompts(t, p), " "); got != want {
		t.Errorf("the log holds %q, want %q", got, want)
	}
}

func mustSubmit(t *testing.T, p *Pipeline, name string, count int) []Receipt {
	t.Helper()
	receipts, err := submitNamed(t.Context(), p, name, count)
	if err != nil {
		t.Fatalf("submit %s: %v", name, err)
	}
	return receipts
}

func TestTheWriterGoesOnAfterAFailureAtAnyStep(t *testing.T) {
	t.Parallel()
	failSecond := func(count int64) error {
		if count == 2 {
			return errInjected
		}
		return nil
	}
	panicSecond := func(count int64) error {
		if count == 2 {
			panic(errInjected)
		}
		return nil
	}
	for name, c := range map[string]struct {
		faults     *faultySteps
		reachesLog bool
	}{
		"staging fails":                    {faults: &faultySteps{afterStage: failSecond}},
		"staging panics":                   {faults: &faultySteps{afterStage: panicSecond}},
		"the append fails":                 {faults: &faultySteps{beforeAppend: failSecond}},
		"the append panics":                {faults: &faultySteps{beforeAppend: panicSecond}},
		"the append fails, having written": {faults: &faultySteps{afterAppend: failSecond}, reachesLog: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := openFaulty(t, c.faults)
			mustSubmit(t, p, "a", 1)
			if _, err := submitNamed(t.Context(), p, "b", 2); err == nil || !strings.Contains(err.Error(), errInjected.Error()) {
				t.Fatalf("the failing group gave %v", err)
			}
			if retry := mustSubmit(t, p, "b", 2); retry[0].Duplicate != c.reachesLog {
				t.Errorf("the retry has Duplicate %v", retry[0].Duplicate)
			}
			mustSubmit(t, p, "c", 1)
			wantLogged(t, p, "a/0 b/0 b/1 c/0")
		})
	}
}

func TestAGroupStagedOnTopOfOneThatFailsFailsWithIt(t *testing.T) {
	firstAppending, secondStaged := make(chan struct{}), make(chan struct{})
	faults := &faultySteps{
		afterStage: func(count int64) error {
			if count == 2 {
				close(secondStaged)
			}
			return nil
		},
		beforeAppend: func(count int64) error {
			if count > 1 {
				return nil
			}
			close(firstAppending)
			<-secondStaged
			return errInjected
		},
	}
	p := openFaulty(t, faults)
	first := submitLater(t.Context(), p, "a", overlapFrom)
	<-firstAppending
	// The second group repeats the first. Were it to succeed, it would vouch for events that were never logged.
	second := submitLater(t.Context(), p, "a", overlapFrom)
	if first, second := <-first, <-second; !errors.Is(first, errInjected) || !errors.Is(second, errInjected) {
		t.Fatalf("the groups gave %v and %v", first, second)
	}
	wantLogged(t, p, "")
	mustSubmit(t, p, "a", 2)
	wantLogged(t, p, "a/0 a/1")
}

func TestCallersThatWaitTogetherShareOneAppendEvenIfCancelled(t *testing.T) {
	const callers = 5
	appending, proceed := make(chan struct{}), make(chan struct{})
	faults := &faultySteps{beforeAppend: func(count int64) error {
		if count == 1 {
			close(appending)
			<-proceed
		}
		return nil
	}}
	p := openFaulty(t, faults)
	ctx, cancel := context.WithCancel(t.Context())
	results := []<-chan error{submitLater(ctx, p, "first", 1)}
	<-appending
	for i := range callers {
		results = append(results, submitLater(ctx, p, fmt.Sprint(i), 1))
	}
	for queued := 0; queued < callers; time.Sleep(time.Millisecond) {
		p.writer.queueing.Lock()
		queued = len(p.writer.queue)
		p.writer.queueing.Unlock()
	}
	cancel()
	close(proceed)
	for _, result := range results {
		if err := <-result; err != nil {
			t.Error(err)
		}
	}
	if logged, appends := len(loggedPrompts(t, p)), faults.appends.Load(); logged != callers+1 || appends != 2 {
		t.Errorf("%d events took %d appends, want %d in 2", logged, appends, callers+1)
	}
}

func TestViewsThatCannotBeRolledBackAreRebuilt(t *testing.T) {
	p := openFaulty(t, &faultySteps{afterStage: func(count int64) error {
		if count == 2 {
			return projections.ErrDamaged
		}
		return nil
	}})
	mustSubmit(t, p, "a", 1)
	if _, err := submitNamed(t.Context(), p, "b", 1); !errors.Is(err, projections.ErrDamaged) {
		t.Fatalf("the failing group gave %v", err)
	}
	for p.Halted() != nil {
		time.Sleep(time.Millisecond)
	}
	mustSubmit(t, p, "c", 1)
	wantLogged(t, p, "a/0 c/0")
}

// Whatever fails, and whoever reads or rebuilds meanwhile, the log holds just the jobs that were acknowledged.
func TestConcurrentCallersAreToldTheTruth(t *testing.T) {
	const callers, jobsEach = 6, 12
	failEvery := func(n int64) func(int64) error {
		return func(count int64) error {
			if count%n == 0 {
				return errInjected
			}
			return nil
		}
	}
	p := openFaulty(t, &faultySteps{afterStage: failEvery(7), beforeAppend: failEvery(4)})
	var acknowledged sync.Map
	var events, failures atomic.Int64
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(caller)))
			for job := range jobsEach {
				name := fmt.Sprint(caller, "-", job)
				receipts, err := submitNamed(t.Context(), p, name, []int{1, 1, 3, overlapFrom}[random.IntN(4)])
				if errors.Is(err, errInjected) {
					failures.Add(1)
				} else if err != nil {
					t.Errorf("job %s: %v", name, err)
				}
				for i, receipt := range receipts {
					acknowledged.Store(fmt.Sprint(name, "/", i), receipt.Ref.Seq)
					events.Add(1)
				}
			}
		})
	}
	running.Go(func() {
		for range 3 {
			err := p.ReadSnapshot(t.Context(), func(s *projections.Snapshot) error {
				if folded, logged := s.Marks[0].Position, p.log.Head().Seq; folded > logged {
					return fmt.Errorf("a reader saw event %d while the log ended at %d", folded, logged)
				}
				return nil
			})
			if err = errors.Join(err, p.Rebuild(t.Context())); err != nil {
				t.Error(err)
			}
		}
	})
	running.Wait()

	logged := loggedPrompts(t, p)
	if len(logged) != int(events.Load()) || len(logged) == 0 || failures.Load() == 0 {
		t.Errorf("%d events were logged and %d acknowledged; %d jobs failed", len(logged), events.Load(), failures.Load())
	}
	for i, prompt := range logged {
		// The log's first event creates the origin.
		if seq, _ := acknowledged.Load(prompt); seq != uint64(i+2) {
			t.Fatalf("%s is event %d, but its receipt said %v", prompt, i+2, seq)
		}
	}
}

func TestTheRepositoryIsLeftAloneUntilTheEventIsLogged(t *testing.T) {
	p := openFaulty(t, &faultySteps{beforeAppend: func(count int64) error {
		if count == 1 {
			return errInjected
		}
		return nil
	}})
	// There is no lesson, so a new session removes this file.
	project := t.TempDir()
	file := filepath.Join(project, ".claude", "rules", "harness-lessons.md")
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(lessonFileBanner), 0o644)); err != nil {
		t.Fatal(err)
	}
	payload := fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":"SessionStart","source":"startup"}`, project)
	for _, want := range []string{wire.OpUnavailable, wire.OpReply} {
		answer := p.Hook(t.Context(), &wire.HookRequest{Provider: "claude", Nonce: "n", Dir: project, Payload: []byte(payload)})
		_, err := os.Stat(file)
		if removed := errors.Is(err, os.ErrNotExist); answer.Op != want || removed != (want == wire.OpReply) {
			t.Fatalf("the answer was %q, want %q; the file was removed: %v", answer.Op, want, removed)
		}
	}
}
