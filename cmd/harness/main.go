// Command harness is the command line and the daemon of the flight recorder for coding agents.
package main

import (
	"os"

	"github.com/harness/harness/cmd/internal/cli"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "hook" {
		os.Exit(cli.Hook())
	}
	os.Exit(cli.Main(os.Args[1:]))
}
