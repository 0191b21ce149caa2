package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/events"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

func exactly(n int) cobra.PositionalArgs { return between(n, n) }
func atLeast(n int) cobra.PositionalArgs { return between(n, math.MaxInt) }
func atMost(n int) cobra.PositionalArgs  { return between(0, n) }

// between checks the number of arguments, and shows the usage if it is wrong.
func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", usage)
		case len(args) <= most:
			return nil
		case cmd.HasSubCommands():
			return unknownCommand(cmd, args[most])
		}
		return fmt.Errorf("the argument %q is not expected; usage: %s", args[most], usage)
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	return fmt.Errorf("`%s` has no command %q", parent.CommandPath(), name)
}

func onlyProviders(_ *cobra.Command, args []string) error {
	for _, name := range args {
		if err := registry.Check(schema.Provider(name)); err != nil {
			return err
		}
	}
	return nil
}

// oneName accepts a single argument that will do as a name.
func oneName(cmd *cobra.Command, args []string) error {
	if err := exactly(1)(cmd, args); err != nil {
		return err
	}
	return events.CheckName(args[0])
}

// checkLimit refuses a negative --limit, in any command that has the flag.
func checkLimit(cmd *cobra.Command) error {
	if limit, err := cmd.Flags().GetInt("limit"); err == nil && limit < 0 {
		return api.Usagef("--limit cannot be negative")
	}
	return nil
}
