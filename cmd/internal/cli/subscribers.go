package cli

import (
	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/events/gateway"
)

func (a *app) subscribersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "subscribers", GroupID: groupShare, Short: "Let NATS clients on this machine read the log"}
	cmd.AddCommand(&cobra.Command{
		Use: "add NAME", Short: "Print a subscriber's URL and read-only credentials, making them the first time",
		Example: "  harness subscribers add board --json > board.json", Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd, a, api.AddSubscriber, args[0], func(s *show.Screen, sub gateway.Subscriber) {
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
