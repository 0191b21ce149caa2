package fingerprint_test

import (
	"strings"
	"testing"

	"github.com/harness/harness/schema/fingerprint"
)

func of(output string) string { return fingerprint.Of("test", 1, nil, output) }

func TestNoiseDoesNotCount(t *testing.T) {
	for _, pair := range [][2]string{
		{"--- FAIL: TestAdd (0.00s)", "--- FAIL: TestAdd (1.25s)"},
		{"ok  \tcalc\t0.004s", "ok  \tcalc\t(cached)"},
		{"took 1m30.5s", "took 900ms"},
		{"✕ adds (3 ms)", "✕ adds"},
		{"open /tmp/TestAdd123/001/a.txt: denied", "open /tmp/TestAdd9/002/b.txt: denied"},
		{"in '/private/var/folders/ab/T/x1'", "in '/var/folders/cd/T/y2'"},
		{`C:\Users\A B\AppData\Local\Temp\a1\x.txt missing`, `C:\Users\A B\AppData\Local\Temp\zz\x.txt missing`},
		{"2026-03-01T16:30:00.123Z failed", "2026-03-02T01:02:03+09:00 failed"},
		{"2026/03/01 16:30:00 failed", "2026/03/01 16:30:07 failed"},
		{"Start at 09:15:01", "Start at 10:00:59"},
		{"<Calc at 0x7f3a10>", "<Calc at 0x7f99b0>"},
		{"pid 12345, goroutine 7", "pid 987654, goroutine 18"},
		{"\x1b[31mFAIL\x1b[0m a\r\n", "FAIL a\n"},
		{strings.Repeat("x", 1500) + "a", strings.Repeat("x", 1500) + "b"},
	} {
		if of(pair[0]) != of(pair[1]) {
			t.Errorf("%q and %q differ", fingerprint.Normalize(pair[0]), fingerprint.Normalize(pair[1]))
		}
	}
}

func TestDifferentFailuresDiffer(t *testing.T) {
	for _, pair := range [][2]string{
		{"got 3, want 4", "got 5, want 4"},
		{"a.go:10:12: bad", "a.go:11:12: bad"},
		{"src/tmp/a.go failed", "src/tmp/b.go failed"},
		{"2 skipped", "3 skipped"},
	} {
		if of(pair[0]) == of(pair[1]) {
			t.Errorf("%q and %q are taken for one failure", pair[0], pair[1])
		}
	}
	base := fingerprint.Of("test", 1, []string{"a", "b"}, "x")
	if base != fingerprint.Of("test", 1, []string{"b", "a"}, "x") {
		t.Error("the order of files counts")
	}
	for _, other := range []string{
		fingerprint.Of("lint", 1, []string{"a", "b"}, "x"),
		fingerprint.Of("test", 2, []string{"a", "b"}, "x"),
		fingerprint.Of("test", 1, []string{"a"}, "x"),
	} {
		if other == base {
			t.Error("the gate, exit code or files do not count")
		}
	}
}
