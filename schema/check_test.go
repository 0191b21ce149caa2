package schema_test

import (
	"testing"

	"github.com/harness/harness/schema"
)

func TestAnEventWithoutResultsIsJudgedOnlyByItsOwnExitCode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command string
		exit    int
		want    schema.CheckResult
	}{
		{"cd api && go test ./...", 0, schema.CheckPass},
		{"bash -lc 'npm test'", 0, schema.CheckPass},
		{"npm test 2>&1", 1, schema.CheckFail},
		{"npm test 2>&1 | tail -8", 0, schema.CheckUnknown},
		{"npm test | grep fail", 1, schema.CheckUnknown},
		{"sh test.sh || true", 0, schema.CheckUnknown},
		{"npm test; echo done", 0, schema.CheckUnknown},
		{"", 0, schema.CheckUnknown},
	} {
		e := &schema.Event{Header: schema.Header{Kind: schema.ToolShell.After(c.exit != 0)}}
		e.Facts.Tool, e.Facts.Effect, e.Text.Command = &schema.Tool{Exit: &c.exit}, &schema.Effect{Check: true}, c.command
		if got := e.Checks(); len(got) != 1 || got[0].Result != c.want {
			t.Errorf("%q, exit %d: %+v, want %s", c.command, c.exit, got, c.want)
		}
	}
}
