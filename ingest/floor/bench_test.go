package floor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema"
)

// BenchmarkJudge does what a hook does with a command that holds no secret: parse, judge and encode.
func BenchmarkJudge(b *testing.B) {
	var distinct strings.Builder
	for i := 0; distinct.Len() < 1<<20; i++ {
		fmt.Fprintf(&distinct, "go test ./internal/cart%d -run TestTotal 2>&1 | tail -20\n", i)
	}
	for name, command := range map[string]string{
		"ordinary": "cd web && go test ./internal/cart -run TestTotal 2>&1 | tail -20",
		"distinct": distinct.String(),
		"repeated": strings.Repeat("go test ./internal/cart -run TestTotal 2>&1 | tail -20\n", 1<<20/55),
		"echoes":   strings.Repeat("echo hello && ", 1<<20/14) + "ls",
		"operands": "rm " + strings.Repeat("build/a.o ", 1<<20/10),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				script, site := parse(command, shop()), shop()
				floor.NeedsOf(script, site)
				floor.Judge(script, site)
				if _, err := schema.Marshal(&schema.GuardText{Shell: script, Site: site}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
