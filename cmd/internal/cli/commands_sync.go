package cli

import "github.com/spf13/cobra"

func (a *app) syncCommands() []*cobra.Command { return nil }
