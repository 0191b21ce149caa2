package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

func TestAKilledUndoChangesAllOrNothing(t *testing.T) {
	t.Parallel()
	const files = 300
	m := scenario.NewMachine(t, bin)
	for i := range files {
		if err := m.WriteFile(fmt.Sprintf("notes/%d.txt", i), fmt.Sprintln("note", i)); err != nil {
			t.Fatal(err)
		}
	}
	notes := filepath.Join(m.Repo, "notes")
	count := func() int {
		entries, _ := os.ReadDir(notes)
		return len(entries)
	}
	m.Shell("a", "1", "rm -r notes")
	if err := os.RemoveAll(notes); err != nil {
		t.Fatal(err)
	}
	m.Send("claude", fmt.Sprintf(`{"session_id":"a","cwd":%q,"hook_event_name":"Stop"}`, m.Repo))

	ended := make(chan error, 1)
	go func() {
		_, err := m.Run("undo", "a", "--yes")
		ended <- err
	}()
	for count() < 2 && len(ended) == 0 {
		time.Sleep(100 * time.Microsecond)
	}
	m.KillDaemon()
	t.Logf("the undo ended with: %v", <-ended)

	// Any command starts the daemon again.
	if logged := len(m.Events("--kind", "turn.undone")); count() != logged*files {
		t.Fatalf("%d undos are logged, and %d of %d files are back", logged, count(), files)
	} else if logged == 0 {
		m.MustRun("undo", "a", "--yes")
	}
	if count() != files {
		t.Errorf("%d of %d files are back", count(), files)
	}
}
