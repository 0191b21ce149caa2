package policies

import (
	"slices"
	"testing"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// machine plays the pipeline's part for one origin.
type machine struct {
	*projections.Store
	seq               uint64
	project, worktree string
	files             policy.Files
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	store, err := projections.Open("", View)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if faults := projections.Faults(store, []projections.View{View}); len(faults) > 0 {
			t.Error(faults)
		}
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return &machine{Store: store, project: "p", worktree: "w"}
}

func (m *machine) log(e *schema.Event) {
	m.seq++
	e.Origin, e.Seq, e.Position = "o", m.seq, m.seq
	m.Apply(e)
}

// write puts the machine's and the project's config on disk; an empty one does not exist.
func (m *machine) write(machineConfig, projectConfig string) {
	var files []policy.File
	for layer, text := range map[policy.Layer]string{policy.Machine: machineConfig, policy.Project: projectConfig} {
		if text != "" {
			files = append(files, policy.ParseConfig(layer, []byte(text)))
		}
	}
	if m.files = policy.NewFiles(files...); !Recorded(m, "o", m.files.Hash()) {
		m.log(Record(m.files))
	}
}

// hook decides and logs an event, telling the session of any divergence.
func (m *machine) hook(session string) (*policy.Policy, Divergence) {
	e := &schema.Event{Header: schema.Header{Origin: "o", Kind: schema.ShellBefore, Project: m.project, Worktree: m.worktree, Session: session}}
	e.Facts.Policy, e.Facts.Decision = m.files.Hash(), &schema.Decision{Mode: schema.ModeLive}
	p, divergence := For(m, e), Diverged(m, e)
	if len(divergence.Paths) > 0 {
		e.Facts.Decision.Notes = []schema.Note{{Name: ToldNote, Value: e.Facts.Policy}}
	}
	m.log(e)
	return p, divergence
}

func (m *machine) accept(paths ...string) {
	e := Accept(m.files, paths)
	e.Project, e.Worktree = m.project, m.worktree
	m.log(e)
}

func (m *machine) flag(project, name, value string) {
	e := &schema.Event{Header: schema.Header{Kind: schema.PolicyFlagged, Project: project}}
	e.Facts.PolicyFlag = &schema.PolicyFlag{Name: name, Value: value}
	m.log(e)
}

const machinePath, projectPath = "~/.harness/config.json", ".harness/config.json"

func TestSessionStaysUnderItsBaselineUntilAccepted(t *testing.T) {
	m := newMachine(t)
	m.write(`{"grind": {"maxLoops": 1}}`, "")
	m.hook("old")
	m.write(`{"grind": {"maxLoops": 2}}`, `{"mode": "focus"}`)

	if p, d := m.hook("old"); p.Grind.MaxLoops != 1 || d.Told || !slices.Equal(d.Paths, []string{machinePath, projectPath}) {
		t.Errorf("after the change: %d loops, %+v", p.Grind.MaxLoops, d)
	}
	if _, d := m.hook("old"); !d.Told {
		t.Error("would be told twice")
	}
	if p, d := m.hook("new"); p.Grind.MaxLoops != 2 || p.Mode != policy.Solo || len(d.Paths) > 0 {
		t.Errorf("new session: %d loops, %s, %+v", p.Grind.MaxLoops, p.Mode, d)
	}
	m.accept(projectPath)
	if p, d := m.hook("old"); p.Grind.MaxLoops != 1 || p.Mode != policy.Focus || !slices.Equal(d.Paths, []string{machinePath}) {
		t.Errorf("one file accepted: %d loops, %s, %+v", p.Grind.MaxLoops, p.Mode, d)
	}
	m.accept()
	if p, d := m.hook("old"); p.Grind.MaxLoops != 2 || len(d.Paths) > 0 {
		t.Errorf("all accepted: %d loops, %+v", p.Grind.MaxLoops, d)
	}
	m.write("", "")
	if p, d := m.hook("old"); p.Grind.MaxLoops != 2 || len(d.Paths) != 2 || d.Told {
		t.Errorf("files deleted: %d loops, %+v", p.Grind.MaxLoops, d)
	}
}

func TestLastGoodConfigStaysInForce(t *testing.T) {
	m := newMachine(t)
	m.write(`{"mode": "paired"}`, `{"shell": {"stallDetection": true}}`)
	m.hook("first")
	m.write(`{"mode": "focus", "oops": 1}`, `{"shell": `)
	for range 2 {
		if p, d := m.hook("second"); p.Mode != policy.Paired || !p.Shell.StallDetection || len(p.Problems) != 2 || len(d.Paths) > 0 {
			t.Errorf("got %s, %+v, %v, %+v", p.Mode, p.Shell, p.Problems, d)
		}
	}
	m.worktree = "elsewhere"
	if p, _ := m.hook("third"); p.Mode != policy.Paired || p.Shell.StallDetection {
		t.Errorf("another worktree: %s, %+v", p.Mode, p.Shell)
	}
}

func TestTrustBelongsToTheProjectAndFollowsItsAlias(t *testing.T) {
	m := newMachine(t)
	onMain, onBranch := `{"docs": {"command": ["a"]}}`, `{"docs": {"command": ["b"]}}`
	for _, config := range []string{onMain, onBranch} {
		m.write("", config)
		m.accept()
	}
	m.write("", onMain)
	m.worktree = "second"
	if p, _ := m.hook("a"); p.Trust != policy.Accepted || len(p.Docs.Command) != 1 {
		t.Errorf("another worktree: %q, %v", p.Trust, p.Docs.Command)
	}
	m.project = "q"
	if p, _ := m.hook("b"); p.Trust != policy.Unaccepted || p.Docs.Command != nil {
		t.Errorf("another project: %q, %v", p.Trust, p.Docs.Command)
	}
	m.log(&schema.Event{Header: schema.Header{Kind: schema.ProjectAlias, Project: "q"}, Facts: schema.Facts{Checkout: &schema.Checkout{Was: "p"}}})
	if p, _ := m.hook("b"); p.Trust != policy.Accepted {
		t.Errorf("after the alias: %q", p.Trust)
	}
}

func TestFlagsReachRunningSessionsAndTheNearerWins(t *testing.T) {
	m := newMachine(t)
	m.hook("s")
	m.flag("", schema.FlagPause, schema.FlagOn)
	m.flag("", schema.FlagMode, "paired")
	m.flag("p", schema.FlagGrind, schema.FlagOn)
	m.flag("q", schema.FlagMode, "focus")
	if p, d := m.hook("s"); !p.Flags.Paused || p.Mode != policy.Paired || !p.Grind.Enabled || len(d.Paths) > 0 {
		t.Errorf("got %+v, %+v", p.Flags, d)
	}
	m.flag("p", schema.FlagPause, schema.FlagOff)
	m.flag("", schema.FlagMode, "")
	if p, _ := m.hook("s"); p.Flags.Paused || p.Mode != policy.Solo {
		t.Errorf("got %+v", p.Flags)
	}
}
