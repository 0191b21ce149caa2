package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/schema/shell"
)

// openToAgents are the commands that change no policy, key, trust, wiring, budget or sync, and erase nothing.
var openToAgents = []string{
	"attest", "audit export", "audit show", "blame", "budget", "capsule create", "capsule inspect", "capsule preview", "capsule resume",
	"check", "daemon status", "diff", "doctor", "emit", "events", "export", "handoff", "handoff set", "hub list", "import", "ingest",
	"keys list", "lessons", "lessons add", "lessons list", "mcp", "memory", "memory add", "memory export", "memory import", "memory list",
	"memory search", "memory show", "memory supersede", "policy", "policy check", "policy schema", "policy show", "presence",
	"prices list", "prices lookup", "replay", "report", "result", "run", "runs", "runs send", "runs show", "runs stop", "schema",
	"search", "sessions", "spend", "stagnation", "status", "statusline", "subscribers list", "sync status", "trust list", "ui",
	"usage", "version", "why",
}

func TestTheFloorRefusesEveryCommandThatIsNotOpenToAgents(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		for _, child := range cmd.Commands() {
			visit(child)
		}
		if !cmd.Runnable() || cmd.Hidden {
			return
		}
		refused := floor.OperatorOnly(shell.Parse(cmd.CommandPath(), shell.Place{}).Commands[0].Args)
		if open := slices.Contains(openToAgents, strings.TrimPrefix(cmd.CommandPath(), "harness ")); open == refused {
			t.Errorf("%s: open to agents is %v, and so is refused by the floor; list it here or in floor/operator.go", cmd.CommandPath(), open)
		}
	}
	visit((&app{process: currentProcess()}).rootCommand())
}
