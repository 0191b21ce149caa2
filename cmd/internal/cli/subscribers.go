package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/events"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/wire"
)

// oneName accepts a single argument that will do as a name.
func oneName(cmd *cobra.Command, args []string) error {
	if err := cobra.ExactArgs(1)(cmd, args); err != nil {
		return err
	}
	return events.CheckName(args[0])
}

func (a *app) subscribersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "subscribers", GroupID: groupShare, Short: "Let NATS clients on this machine read the log"}
	cmd.AddCommand(&cobra.Command{
		Use: "add NAME", Short: "Print a subscriber's URL and read-only credentials, making them the first time",
		Example: "  harness subscribers add board --json > board.json", Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd, a, api.AddSubscriber, args[0], func(s *show.Screen, sub events.Subscriber) {
				s.Linef("url       %s\nuser      %s\npassword  %s\nstream    %s", sub.URL, sub.User, sub.Password, sub.Stream)
			})
		},
	}, &cobra.Command{
		Use: "list", Short: "List the subscribers and how far they have read",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.Subscribers, api.None{}, drawSubscribers)
		},
	}, &cobra.Command{
		Use: "remove NAME", Short: "End a subscriber's access and delete its consumers", Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd, a, api.RemoveSubscriber, args[0], func(s *show.Screen, _ api.None) { s.Linef("Removed %s.", args[0]) })
		},
	})
	return cmd
}

func drawSubscribers(s *show.Screen, list api.SubscriberList) {
	if len(list.Subscribers) == 0 {
		s.Linef("No subscribers. `harness subscribers add NAME` makes one.")
		return
	}
	var rows [][]string
	for _, sub := range list.Subscribers {
		if len(sub.Consumers) == 0 {
			rows = append(rows, []string{sub.Name, sub.URL, "-", "-", "-", "-"})
		}
		for _, c := range sub.Consumers {
			rows = append(rows, []string{sub.Name, sub.URL, c.Name, c.Stream, show.Count(c.Position), show.Count(c.Pending)})
		}
	}
	s.Table([]string{"NAME", "URL", "CONSUMER", "STREAM", ">POSITION", ">PENDING"}, rows)
}

func (a *app) emitCommand() *cobra.Command {
	var custom ingest.Custom
	cmd := &cobra.Command{
		Use: "emit KIND [JSON]", GroupID: groupShare, Short: "Log a script's own event, as custom.KIND",
		Long:    "Logs one JSON value, given as an argument or on stdin, in the current project. Secrets in it are masked.",
		Example: "  harness emit deploy '{\"env\":\"staging\"}'\n  ./report.sh | harness emit ci.result --key \"$BUILD_ID\"",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if custom.Kind = args[0]; custom.CheckKind() != nil {
				return api.Usagef("%v", custom.CheckKind())
			}
			if len(args) == 2 && args[1] != "-" {
				custom.Data = args[1]
			} else if len(args) == 2 || !show.IsTerminal(os.Stdin) {
				if custom.Data, err = readStdinText(cmd.Context(), ingest.MaxCustomBytes); err != nil {
					return fmt.Errorf("read the data: %w", err)
				}
			}
			custom.Data = cmp.Or(strings.TrimSpace(custom.Data), "{}")
			a.client.Socket = wire.AgentSocket
			return ask(cmd, a, api.Emit, custom, func(s *show.Screen, e api.Emitted) { s.Linef("%s", e.Ref) })
		},
	}
	cmd.Flags().StringVar(&custom.Key, "key", "", "log nothing if an event of this kind has had this `KEY`, so that a retry counts once")
	return cmd
}
