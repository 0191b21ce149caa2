//go:build soak && linux

package soak

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/wire"
)

// capped runs a shell command, and the daemon that it starts, with 1 GB of memory and 10 s of CPU for each process.
func (m *machine) capped(command string) string {
	out, _ := m.Command("bash", "-c", "ulimit -d 1000000 -t 10; "+command).CombinedOutput()
	return string(out)
}

func TestEachLimitIsRefusedQuicklyAndRecorded(t *testing.T) {
	const (
		gigabyte = `head -c 1000000000 /dev/zero | tr '\0' x`
		deep     = `{ printf '{"type":"user","a":'; head -c 30000000 /dev/zero | tr '\0' '['; echo; }`
		goodLine = `cat ../../history/projects/shop/past-0.jsonl`
	)
	for name, c := range map[string]struct{ command, says, limit string }{
		"hook payload":     {gigabyte + " | harness-hook claude", "{}", "input-size"},
		"hook depth":       {deep + " | harness-hook claude", "{}", "json-depth"},
		"transcript line":  {"{ " + goodLine + "; " + gigabyte + "; echo; } > big.jsonl; harness import big.jsonl", "64 MiB", "input-size"},
		"transcript depth": {"{ " + goodLine + "; " + deep + "; } > deep.jsonl; harness import deep.jsonl", "256", "json-depth"},
		"stream line":      {"{ " + gigabyte + "; echo; } | harness ingest claude | wc -c", "1000000001", "input-size"},
		"capsule":          {"truncate -s 8G big.json; harness capsule resume big.json", "16 MiB", "capsule"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.writeHistory(0, 1, 1, func() string { return "Done." })
			m.capped("harness status")
			if said := m.capped(c.command); !strings.Contains(said, c.says) {
				t.Errorf("said %.500q, want %q", said, c.says)
			}
			if logged := m.MustRun("events"); !strings.Contains(logged, c.limit) {
				t.Errorf("the log has no record of %s:\n%.3000s", c.limit, logged)
			}
			m.checkLive()
		})
	}

	t.Run("spool", func(t *testing.T) {
		m := newMachine(t)
		m.work(1)
		m.MustRun("status")
		m.MustRun("daemon", "stop")
		// The tally has a byte for each 4 KiB spooled, and a directory in the lock's place keeps the daemon down.
		must(t, os.WriteFile(m.path("spool", "tally"), make([]byte, wire.MaxSpoolBytes/4096), 0o600))
		must(t, os.Remove(m.path("start.lock")))
		must(t, os.Mkdir(m.path("start.lock"), 0o700))
		m.work(4)
		if left, _ := filepath.Glob(m.path("spool", "*.event")); len(left) > 0 {
			t.Errorf("a full spool took %d more", len(left))
		}
		must(t, os.Remove(m.path("start.lock")))
		if logged := m.MustRun("events"); !strings.Contains(logged, "spool-size") || !strings.Contains(logged, "4 hooks") {
			t.Errorf("the log has no record of the full spool:\n%s", logged)
		}
	})
}
