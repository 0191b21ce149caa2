package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

// addCompletions has the shell offer the values that flags and arguments take, and files only where a file is meant.
func addCompletions(root *cobra.Command) {
	var rules, runnable []string
	for _, rule := range decide.Rules() {
		rules = append(rules, rule.ID)
	}
	for _, name := range registry.Providers() {
		if checkRunnable(name) == nil {
			runnable = append(runnable, string(name))
		}
	}
	// These flags are not enums, because the daemon judges their values and logs or explains a wrong one.
	values := map[string][]string{
		"auth":     words(schema.BillingSubscription, schema.BillingAPIKey),
		"fallback": runnable,
		"rule":     rules,
	}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		for name, choices := range values {
			// This fails for the flags that the command lacks.
			_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		}
		takes := func(word string) bool { return strings.Contains(cmd.Use, word) }
		switch {
		case cmd.ValidArgs != nil || cmd.ValidArgsFunction != nil || takes("FILE") || takes("DIR") || takes("PATH"):
		case takes("PROVIDER"):
			cmd.ValidArgs = runnable
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
}
