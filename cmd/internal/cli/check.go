package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check COMMAND", GroupID: groupSteer, Short: "Judge a shell command without running or recording it",
		Long: "Judge a shell command as if an agent were about to run it in this directory.\n" +
			"Quote it as one argument, or give - to read it from stdin. Exits 1 unless it passes.",
		Example: "  harness check 'rm -rf \"$BUILD_DIR\"'\n  harness check - < cleanup.sh",
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := api.CheckRequest{Command: args[0], Env: wire.NewHookRequest("", nil).Env}
			if request.Command == "-" {
				var err error
				if request.Command, err = readCommand(a.stdin); err != nil {
					return err
				}
			}
			checked, err := api.Check.Call(cmd.Context(), a.client, request)
			if err == nil {
				err = present(a, checked, drawChecked)
			}
			if err == nil && checked.Verdict != api.Pass {
				return errReported
			}
			return err
		},
	}
	return cmd
}

func readCommand(from io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(plaintext.NewReader(from), schema.MaxInputBytes+1))
	if err != nil {
		return "", fmt.Errorf("read the command: %w", err)
	}
	if len(data) > schema.MaxInputBytes {
		return "", fmt.Errorf("the command is past the limit of %d MiB", schema.MaxInputBytes>>20)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func drawChecked(s *show.Screen, checked api.Checked) {
	if checked.Verdict == api.Pass {
		s.Linef("pass")
		return
	}
	s.Heading(checked.Verdict + " rule=" + checked.Rule)
	s.Linef("%s", checked.Reason)
}
