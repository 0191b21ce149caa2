package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
)

func (a *app) eventsCommand() *cobra.Command {
	var request api.EventsRequest
	cmd := &cobra.Command{
		Use: "events", GroupID: groupShare, Short: "Print the log, one JSON object a line",
		Example: "  harness events --kind shell.before --provider codex\n  harness events --follow",
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := bufio.NewWriter(os.Stdout)
			_, err := api.Events.Follow(cmd.Context(), a.client, request, func(line json.RawMessage) error {
				_, err := out.Write(append(show.SafeJSON(line), '\n'))
				if err == nil && request.Follow {
					err = out.Flush()
				}
				return err
			})
			if request.Follow && cmd.Context().Err() != nil {
				err = nil
			}
			return errors.Join(err, out.Flush())
		},
	}
	cmd.Flags().BoolVarP(&request.Follow, "follow", "f", false, "go on printing new events")
	cmd.Flags().StringSliceVar(&request.Kinds, "kind", nil, "only these `KINDS`, such as stop or shell")
	cmd.Flags().StringVar((*string)(&request.Provider), "provider", "", "only this `PROVIDER`")
	cmd.Flags().StringVar(&request.Session, "session", "", "only the session with this `ID`, or the start of it")
	return cmd
}
