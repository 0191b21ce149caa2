package events

import (
	"errors"
	"os"
	"testing"

	"github.com/harness/harness/schema"
)

func backUp(t *testing.T, l *Log) (dir string, head SignedHead) {
	t.Helper()
	dir = t.TempDir()
	head, err := l.Backup(t.Context(), dir)
	must(t, err)
	return dir, head
}

func TestBackupDuringAppendsRestoresIntoAnotherHome(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 200)
	appended := make(chan error)
	go func() {
		var err error
		for i := 0; i < 30 && err == nil; i++ {
			err = l.Append(t.Context(), prompts(l, 1))
		}
		appended <- err
	}()
	backup, head := backUp(t, l)
	must(t, <-appended)

	own := open(t, t.TempDir())
	add(t, own, 3)
	other := stop(t, own)
	report, err := Restore(t.Context(), string(other.home), backup, RepairOptions{})
	must(t, err)
	if set := open(t, report.SetAside); set.Origin() != other.origin || set.Damage() != nil {
		t.Errorf("the home's own log was not kept: %s, %v", set.Origin(), set.Damage())
	}
	restored := open(t, string(other.home))
	wantRepaired(t, restored, head.Seq, nil)

	must(t, restored.Forget("s0"))
	if aside, err := OpenReader(report.SetAside); err != nil || aside.Erasures() != 1 {
		t.Errorf("a forgotten key survives in what was set aside: %v", err)
	}
}

func TestRestoreKeepsLaterEvents(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 10)
	backup, _ := backUp(t, l)
	add(t, l, 10)
	s := stop(t, l)
	s.flip(t, 5, 100)
	must(t, os.Remove(s.home.signingKey()))
	if _, err := Open(string(s.home), Options{}); err == nil {
		t.Fatal("a log opened without its key")
	}
	report, err := Restore(t.Context(), string(s.home), backup, RepairOptions{})
	if err != nil || report.Restored != 1 {
		t.Fatalf("got %+v, %v", report, err)
	}
	wantRepaired(t, open(t, string(s.home)), 21, nil)
}

func TestABackupWithAnotherHistoryIsNotUsed(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 4)
	backup, _ := backUp(t, l)
	add(t, l, 5)
	twin := open(t, backup)
	add(t, twin, 9)
	must(t, twin.Close())
	s := stop(t, l)
	s.flip(t, 6, 100)
	_, err := Repair(t.Context(), string(s.home), RepairOptions{Backups: []string{backup}})
	must(t, err)
	wantRepaired(t, open(t, string(s.home)), 10, []schema.Gap{{From: 6, To: 6, Events: 1}})
}

func TestLostKeysComeBackExceptTheForgotten(t *testing.T) {
	t.Parallel()
	l := open(t, t.TempDir())
	add(t, l, 3)
	backup, _ := backUp(t, l)
	forgotten := prompts(l, 1)[0]
	forgotten.Kind, forgotten.Text, forgotten.Facts.Erasure = schema.TextForgotten, schema.Text{}, &schema.Erasure{Scope: "s0"}
	must(t, errors.Join(l.Append(t.Context(), []*schema.Event{forgotten}), l.Forget("s0")))
	s := stop(t, l)
	must(t, os.Remove(s.home.textKeys()))
	l = open(t, string(s.home))
	wantDamage(t, l.Damage(), 0, 0)
	must(t, l.Close())

	report, err := Repair(t.Context(), string(s.home), RepairOptions{Backups: []string{backup}})
	if err != nil || report.KeysRestored != 3 || report.KeysLost != 0 {
		t.Fatalf("got %+v, %v", report, err)
	}
	all, err := readAll(t, open(t, string(s.home)), s.origin, 2, 3)
	if err != nil || all[0].Text.Prompt != promptOf(2) || all[1].Missing != schema.TextErased {
		t.Fatalf("got %+v, %v", all, err)
	}
}
