package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

func (a *app) runsCommand() *cobra.Command {
	var request api.RunsRequest
	cmd := &cobra.Command{
		Use: "runs", GroupID: groupContinue, Short: "List headless runs, or show, stop or write to one",
		Example: "  harness runs --project .\n  harness runs show 3f9a\n  harness runs stop 3f9a",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.json && !cmd.Flags().Changed("limit") {
				request.Limit = 0
			}
			return ask(cmd, a, api.Runs, request, drawRuns)
		},
	}
	cmd.Flags().StringVar(&request.Project, "project", "", projectFlagHelp)
	cmd.Flags().IntVarP(&request.Limit, "limit", "n", 30, "show at most `N`; with 0 or --json, all")
	cmd.AddCommand(a.withAt(&cobra.Command{
		Use: "show RUN", Short: "Show all that is recorded of a run", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return ask(cmd, a, api.ShowRun, args[0], drawRun) },
	}), &cobra.Command{
		Use: "stop RUN", Short: "End a run with all its processes, and return once it has ended", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(cmd, a, api.StopRun, args[0], func(s *show.Screen, r run.Summary) { s.Linef("run %s: %s", r.ID, r.State) })
		},
	}, a.runsSendCommand())
	return a.withAt(cmd)
}

func (a *app) runsSendCommand() *cobra.Command {
	var request api.RunMessage
	cmd := &cobra.Command{
		Use: "send RUN [TEXT]", Short: "Give a held run its next prompt", Args: between(1, 2),
		Example: "  harness runs send 3f9a 'Now update the docs'\n  harness runs send 3f9a --last",
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Run = args[0]
			request.Text = strings.Join(args[1:], "")
			if strings.TrimSpace(request.Text) == "" && !request.Last {
				return api.Usagef("give the text to send, or --last to end the session")
			}
			return ask(cmd, a, api.SendToRun, request, func(s *show.Screen, r run.Summary) { s.Linef("sent to run %s", r.ID) })
		},
	}
	cmd.Flags().BoolVar(&request.Last, "last", false, "end the session once it has answered")
	return cmd
}

func drawRuns(s *show.Screen, list api.RunList) {
	if len(list.Runs) == 0 {
		s.Linef("No runs yet. Start one with `harness run %s 'PROMPT'`.", registry.Runnable()[0])
		return
	}
	var rows [][]string
	for _, r := range list.Runs {
		about := r.Title
		if about == "" {
			about = r.Reason
		}
		rows = append(rows, []string{
			r.ID, string(r.Provider), r.State, show.Ago(s.Now().Sub(r.Opened.Std())), describeUse(r.Use), string(r.Billing), about,
		})
	}
	s.Table([]string{"=RUN", "PROVIDER", "OUTCOME", "OPENED", ">COST", "BILLING", "ABOUT"}, rows)
	if list.More > 0 {
		s.Linef("%s more; --limit 0 lists them all.", show.Count(list.More))
	}
}

func drawRun(s *show.Screen, r run.Summary) {
	s.Heading(fmt.Sprintf("Run %s: %s", r.ID, r.State))
	field := func(label, value string) {
		if value != "" {
			s.Linef("%-12s%s", label, value)
		}
	}
	moment := func(label string, t schema.Time) {
		if t != 0 {
			field(label, s.When(t.Std()))
		}
	}
	field("Reason", r.Reason)
	field("Prompt", show.Line(r.Title))
	field("Client", strings.Join(strings.Fields(string(r.Provider)+" "+r.Version), " "))
	field("Executable", r.Executable)
	field("Session", r.Session)
	field("Resumes", r.Resumes)
	field("Follows", r.After)
	moment("Opened", r.Opened)
	moment("Started", r.Started)
	moment("Ended", r.Ended)
	if r.Exit != nil {
		field("Exit code", strconv.Itoa(*r.Exit))
	}
	field("Fence", r.Fence)
	field("Auth", r.Auth)
	field("Billing", string(r.Billing))
	field("Used", show.Plural(r.Tokens, "token")+", "+describeUse(r.Use))
}
