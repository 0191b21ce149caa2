//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// spendWork runs a session with a subagent, and resumes it.
func spendWork(w *rig.World, client rig.Client) []*rig.Session {
	first := w.Run(client, "Write the notes", rig.Write("notes.txt", "one\n"), rig.Shell("exit 3"),
		rig.Delegate("SUBTASK: list the files", rig.Shell("ls"), rig.Say("Listed.")), rig.Say("Written."))
	return []*rig.Session{first, w.Resume(first, "Check them", rig.Shell("cat notes.txt"), rig.Say("Checked."))}
}

func spendCheckOneSession(t *testing.T, w *rig.World) {
	t.Helper()
	var report struct{ Rows []struct{ Label string } }
	w.Query(&report, "spend", "--by", "session")
	if len(report.Rows) != 1 || len(strings.Fields(report.Rows[0].Label)) != 2 {
		t.Errorf("want one session, with a provider and a project, got %+v", report.Rows)
	}
}

func TestSpendEqualsWhatWasServed(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		sessions := spendWork(w, client)
		w.CheckSpend()

		// The same work, told twice more.
		w.Harness("import")
		for _, session := range sessions {
			ingest := w.Command("harness", "ingest", string(client))
			ingest.Stdin = strings.NewReader(session.Stdout())
			if passed, err := rig.Output(ingest); err != nil || passed != session.Stdout() {
				t.Errorf("the stream was not passed on unchanged: %v", err)
			}
		}
		w.CheckSpend()
		spendCheckOneSession(t, w)

		w.Start(client, "Try once more", rig.Shell("true"), rig.Fail(400)).Wait()
		w.CheckSpend()
		w.CheckReplay()
	})
}

func TestHistoryFromBeforeSetupIsImported(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		spendWork(w, client)
		w.Setup()
		w.CheckSpend()
		spendCheckOneSession(t, w)
		var history struct {
			Sessions []struct{ Prompts, Failures int }
		}
		w.Query(&history, "sessions")
		if len(history.Sessions) != 1 || history.Sessions[0].Prompts != 2 || history.Sessions[0].Failures != 1 {
			t.Errorf("want one session with two prompts and a failure, got %+v", history.Sessions)
		}
		if unknown := w.Harness("events", "--kind", "client.unknown", "--kind", "input.rejected"); unknown != "" {
			t.Errorf("the client writes what harness does not know:\n%s", unknown)
		}
	})
}

// Claude Code's running total goes on through compaction and into a fork.
func TestAForkOfACompactedSessionCountsOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	parent := spendWork(w, rig.Claude)[0]
	w.Resume(parent, "/compact")
	w.Model.Script(rig.Claude, "Go another way", rig.Say("Gone."))
	w.Launch("claude", append([]string{"-p", "Go another way", "--resume", parent.ID(), "--fork-session"}, rig.Claude.Flags()...)...).Must()
	w.Harness("import")
	w.CheckSpend()
}
