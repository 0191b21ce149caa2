package floor_test

import (
	"math/rand/v2"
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

func TestACommandThatIsCutOrSpoiltAnywhereIsStillJudged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	litter := []string{"", "", "=", "-", " - ", " -- ", " '' ", "/", ":", "$", " ${X}/ ", "*", "(", ",", " -=x "}
	for _, e := range examples(t) {
		for range 10 {
			from := random.IntN(len(e.command) + 1)
			to := min(len(e.command), from+random.IntN(2)*random.IntN(len(e.command)))
			command := e.command[:from] + litter[random.IntN(len(litter))] + e.command[to:]
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s\n\t%v", command, cause)
					}
				}()
				judged(command, shop())
			}()
		}
	}
}
