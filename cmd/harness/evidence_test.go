package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Sharing a project repeats its earlier events in the feed, which moves every later one from its position.
func TestACapsuleFindsItsEvidenceInAnotherMachinesEvents(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	desk := team.join("dev")
	laptop := team.join("dev", "share")
	desk.MustRun("memory", "add", "Written before sharing")
	team.syncAndCompare()
	desk.MustRun("sync", "share")
	for i := range 3 {
		desk.MustRun("memory", "add", fmt.Sprint("Written afterwards, number ", i))
	}
	team.syncAndCompare()

	capsule := filepath.Join(t.TempDir(), "capsule.json")
	laptop.MustRun("capsule", "create", "--profile", "handoff", "--out", capsule)
	if out := laptop.MustRun("capsule", "resume", capsule); !strings.Contains(out, "Memories (verified)") ||
		strings.Count(out, "Written") != 4 {
		t.Errorf("want four verified memories:\n%s", out)
	}
	if out := laptop.MustRun("capsule", "inspect", capsule, "--json"); !strings.Contains(out, `"missing_evidence": []`) {
		t.Errorf("evidence is missing:\n%s", out)
	}
}
