package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/provider/registry"
)

// needOperator refuses unless a person is at the terminal, or a script outside any agent's session says --yes.
func (a *app) needOperator(yes bool) error {
	if name := registry.AgentMarker(a.getenv); name != "" {
		return fmt.Errorf("this is for the operator, and %s says that an agent is running it: use a terminal of your own", name)
	}
	if !yes && !show.IsTerminal(a.stdin) {
		return api.Usagef("this needs a terminal: run it from one, or pass --yes from a script")
	}
	return nil
}

// askConsent asks on stderr, which keeps stdout for the result, and fails unless the answer is yes.
func (a *app) askConsent(ctx context.Context, question string) error {
	fmt.Fprint(a.stderr, question+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		// The end of input is a no.
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New("nothing was changed")
		}
		return nil
	}
}
