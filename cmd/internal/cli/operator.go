package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/harness/harness/cmd/internal/show"
)

// agentMarkers are variables that a client sets for the commands of its agent.
var agentMarkers = []string{"CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT"}

// needOperator refuses unless a person is at the terminal, or a script outside any agent's session says --yes.
func needOperator(yes bool) error {
	for _, name := range agentMarkers {
		if os.Getenv(name) != "" {
			return fmt.Errorf("this is for the operator, and %s says that an agent is running it: use a terminal of your own", name)
		}
	}
	if !yes && !show.IsTerminal(os.Stdin) {
		return errors.New("this needs a terminal: run it from one, or pass --yes from a script")
	}
	return nil
}
