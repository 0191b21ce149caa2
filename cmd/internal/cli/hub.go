package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/events/hub"
)

// hubCommands are the subcommands of `harness hub`, which work on a directory and need no daemon.
type hubCommands struct {
	*app
	dir string
}

func (a *app) hubCommand() *cobra.Command {
	h := &hubCommands{app: a}
	cmd := &cobra.Command{Use: "hub", GroupID: groupShare, Short: "Run the hub that a team's machines sync through"}
	cmd.PersistentFlags().StringVar(&h.dir, "dir", "", "keep the hub's keys and streams in `DIR` (default: hub in the harness home)")
	cmd.AddCommand(h.serve(), h.invite(), h.list(), h.revoke(), h.config())
	return cmd
}

func (h *hubCommands) open() (*hub.Hub, error) { return hub.Open(cmp.Or(h.dir, h.home.Path("hub"))) }

func (h *hubCommands) create() (*hub.Hub, error) {
	return hub.Create(cmp.Or(h.dir, h.home.Path("hub")))
}

func (h *hubCommands) serve() *cobra.Command {
	var options hub.ServeOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the hub in the foreground",
		Long: "Runs a NATS JetStream server, with TLS unless it is on loopback, and lets invited machines join.\n" +
			"After `harness hub config` it runs no server, and lets machines join that cluster.",
		Example: "  harness hub serve --listen 0.0.0.0:4280 --advertise hub.example.com:4280",
		RunE: func(cmd *cobra.Command, _ []string) error {
			opened, err := h.create()
			if err != nil {
				return err
			}
			options.Ready = func(serving hub.Serving) {
				// The hub serves whether or not anybody reads this.
				_ = present(h.app, serving, func(s *show.Screen, serving hub.Serving) {
					s.Linef("The hub is serving at %s. `harness hub invite NAME` lets a machine join.", strings.Join(serving.URLs, ", "))
					if serving.Metrics != "" {
						s.Linef("Metrics are at %s, for the bearer token in %s.", serving.Metrics, serving.MetricsToken)
					}
				})
			}
			return opened.Serve(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", "", "listen on `HOST:PORT` (default: as last time, or 127.0.0.1:4280)")
	cmd.Flags().StringVar(&options.Advertise, "advertise", "", "the `HOST:PORT` at which machines reach the hub, if it differs")
	cmd.Flags().BoolVar(&options.TLS, "tls", false, "use TLS on loopback too")
	cmd.Flags().StringVar(&options.Metrics, "metrics", "", "serve /healthz and /metrics on `HOST:PORT`")
	return cmd
}

func (h *hubCommands) invite() *cobra.Command {
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use: "invite NAME", Short: "Print a token with which one machine can join, once",
		Example: "  harness hub invite laptop --expires 1h", Args: oneName,
		RunE: func(_ *cobra.Command, args []string) error {
			if lifetime <= 0 {
				return api.Usagef("--expires must be a time to come, such as 30m or 72h")
			}
			token, err := h.inviteOnceServing(args[0], lifetime)
			if err != nil {
				return err
			}
			if h.json {
				return show.JSON(h.stdout, map[string]string{"name": args[0], "token": token})
			}
			_, err = fmt.Fprintln(h.stdout, token)
			return err
		},
	}
	cmd.Flags().DurationVar(&lifetime, "expires", 24*time.Hour, "the `DURATION` that the token is good for")
	return cmd
}

// inviteOnceServing allows for a script that has only just started the hub.
func (h *hubCommands) inviteOnceServing(name string, lifetime time.Duration) (token string, err error) {
	const attempts, pause = 40, 50 * time.Millisecond
	for attempt := 0; ; attempt++ {
		var opened *hub.Hub
		if opened, err = h.open(); err == nil {
			token, err = opened.Invite(name, lifetime)
		}
		if !errors.Is(err, hub.ErrNoHub) || attempt == attempts {
			return token, err
		}
		time.Sleep(pause)
	}
}

type hubList struct {
	Machines    []hub.Machine    `json:"machines"`
	Invitations []hub.Invitation `json:"invitations"`
}

func (h *hubCommands) list() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the machines and the open invitations",
		RunE: func(*cobra.Command, []string) (err error) {
			opened, err := h.open()
			var list hubList
			if err == nil {
				list.Machines, err = opened.Machines()
			}
			if err == nil {
				list.Invitations, err = opened.Invitations()
			}
			if err != nil {
				return err
			}
			return present(h.app, list, drawHubList)
		},
	}
}

func drawHubList(s *show.Screen, list hubList) {
	var rows [][]string
	for _, m := range list.Machines {
		state := "joined " + s.When(m.Joined.Std())
		if m.Revoked != 0 {
			state = "revoked " + s.When(m.Revoked.Std())
		}
		rows = append(rows, []string{m.Name, m.Origin, state})
	}
	for _, invitation := range list.Invitations {
		rows = append(rows, []string{invitation.Name, "-", "invited until " + s.When(invitation.Expires.Std())})
	}
	if len(rows) == 0 {
		s.Linef("No machine has joined. `harness hub invite NAME` prints a token for one.")
		return
	}
	s.Table([]string{"NAME", "=ORIGIN", "STATE"}, rows)
}

func (h *hubCommands) revoke() *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Short: "Cut a machine off, or withdraw its invitation; its events stay", Args: oneName,
		RunE: func(cmd *cobra.Command, args []string) error {
			opened, err := h.open()
			if err != nil {
				return err
			}
			done, err := opened.Revoke(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return present(h.app, done, func(s *show.Screen, done hub.Revocation) {
				s.Linef("Revoked %s.", args[0])
				if done.Deferred {
					s.Linef("The hub is not running, and will refuse it when it starts.")
				}
			})
		},
	}
}

func (h *hubCommands) config() *cobra.Command {
	var cluster hub.Cluster
	var out string
	cmd := &cobra.Command{
		Use: "config", Short: "Write the configuration of a NATS cluster that is to be the hub",
		Example: "  harness hub config --node a.example.com:4222 --node b.example.com:4222 --node c.example.com:4222 --root /var/lib/nats",
		RunE: func(*cobra.Command, []string) error {
			if err := cluster.Check(); err != nil {
				return api.Usagef("--node: %v", err)
			}
			opened, err := h.create()
			if err != nil {
				return err
			}
			written, err := opened.WriteCluster(cluster, out)
			if err != nil {
				return err
			}
			return present(h.app, map[string][]string{"files": written}, func(s *show.Screen, _ map[string][]string) {
				s.Linef("%s\nThese files hold secrets. Start each node with `nats-server -c` and its own file, then run `harness hub serve` here.",
					strings.Join(written, "\n"))
			})
		},
	}
	cmd.Flags().StringArrayVar(&cluster.Nodes, "node", nil,
		"a node's `HOST:PORT`; add /PORT if its routes are not on PORT+2000; give three or more")
	cmd.Flags().StringVar(&out, "out", "hub-config", "write the files into `DIR`")
	cmd.Flags().StringVar(&cluster.Root, "root", "",
		"the `DIR` on each node that will hold these files and the data (default: the server's working directory)")
	cmd.Flags().BoolVar(&cluster.TLS, "tls", false, "use TLS on loopback too")
	return cmd
}
