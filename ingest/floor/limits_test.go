package floor_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/floor"
)

func TestWhatCannotBeReadToItsEndIsAskedAbout(t *testing.T) {
	for name, command := range map[string]string{
		"too long":   strings.Repeat("ls -l src\n", 300_000),
		"too deep":   strings.Repeat("( ", 200) + "ls" + strings.Repeat(" )", 200),
		"too costly": "a=xx; " + strings.Repeat("a=$a$a; ", 40) + "echo $a",
	} {
		if got := judged(command, shop()); got != "ask "+floor.UnprovableDestruction {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAHugeCommandTakesLittleMemory(t *testing.T) {
	command := "git push -f\n" + strings.Repeat("a;", 5<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := judged(command, shop())
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; got != "deny "+floor.HistoryRewrite || allocated > uint64(len(command)) {
		t.Errorf("got %s, with %d bytes allocated", got, allocated)
	}
}
