package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/schema"
)

// askedAs lets the daemon tell whether a session is running this command of harness.
func (a *app) askedAs(command string) api.Asked {
	marked := registry.AgentMarker(a.getenv) != ""
	return api.Asked{Request: schema.CommandRequest(command), InSession: marked}
}

func (a *app) handoffCommand() *cobra.Command {
	const slicesShown = 5
	request := api.HandoffRequest{Asked: a.askedAs("handoff")}
	cmd := &cobra.Command{
		Use: "handoff", GroupID: groupContinue, Short: "Show where the work in this project stands",
		Long: "Each session has a slice that fills itself: its goal, the files it changed, the checks that pass or fail,\n" +
			"its open plan and its last answer. The next session here, of any provider, is told of work that was left\n" +
			"unfinished. Finished work is told only to a session whose prompt asks to carry on.",
		Example: "  harness handoff\n  harness handoff set --next 'Fix the rounding in cart.go'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("limit") && !a.json {
				request.Limit = slicesShown
			}
			request.Whole = a.json || request.Session != ""
			return ask(cmd, a, api.Handoff, request, drawHandoff)
		},
	}
	cmd.Flags().StringVar(&request.Session, "session", "", "show in full the session with this `ID`, or the start of it")
	cmd.Flags().StringVar(&request.Project, "project", "", "the project with this `NAME`, remote or id, not this one")
	cmd.Flags().BoolVar(&request.Old, "old", false, "include slices older than 7 days")
	cmd.Flags().IntVarP(&request.Limit, "limit", "n", 0, "show at most `N`; 0 is all (default 5, and all under --json)")
	cmd.AddCommand(a.handoffSetCommand())
	return a.withAt(cmd)
}

func drawHandoff(s *show.Screen, list api.HandoffList) {
	if len(list.Slices) == 0 {
		s.Linef("No recent work is recorded in %s. A session's handoff fills itself; `harness handoff set --goal TEXT` starts one.", show.Line(list.ProjectName))
	}
	for i, row := range list.Slices {
		if i > 0 {
			s.Linef("")
		}
		about := []string{sliceLabel(&row.Slice), placeLabel(&list.Legend, row.Origin, row.Project), row.Branch, show.Ago(list.Now.Sub(row.Updated))}
		if row.Live && row.Status != handoff.Failed {
			about = append(about, "live")
		} else {
			about = append(about, row.Outcome())
		}
		s.Heading(strings.Join(slices.DeleteFunc(about, func(part string) bool { return part == "" }), " · "))
		drawSliceLines(s, &row.Slice)
		if leftovers := row.Leftovers(); leftovers != "" {
			s.Linef("  Unfinished: %s", leftovers)
		}
		switch {
		case row.Quarantined:
			s.Linef("  It is another operator's. `harness trust add --handoff %s` lets sessions here inherit it.", row.ID)
		case row.Next:
			s.Linef("  The next session here is told of this.")
		}
	}
}

func sliceLabel(slice *handoff.Slice) string {
	return strings.TrimSpace(string(slice.Provider) + " " + show.ShortID(slice.Name))
}

func drawSliceLines(s *show.Screen, slice *handoff.Slice) {
	for _, line := range slice.Lines() {
		s.Linef("  %s: %s", line.Label, line.Text)
	}
	if slice.Abridged {
		s.Linef("  The whole goal and every instruction: harness handoff --session %s", slice.ID)
	}
	if slice.Withheld > 0 {
		s.Linef("  Withheld: %s that no readable, verified event backs", show.Plural(slice.Withheld, "text"))
	}
}

func (a *app) handoffSetCommand() *cobra.Command {
	request := api.HandoffSetRequest{Asked: a.askedAs("handoff")}
	cmd := &cobra.Command{
		Use: "set", Short: "Add to or correct a handoff",
		Long: "Changes the slice of the session that runs the command, else the latest one in this worktree.",
		Example: "  harness handoff set --goal 'Ship the new cart' --decision 'Money is whole cents'\n" +
			"  harness handoff set --clear blockers",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.HandoffSet, request, func(s *show.Screen, slice handoff.Slice) {
				s.Heading("Handoff of " + sliceLabel(&slice))
				drawSliceLines(s, &slice)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Goal, "goal", "", "replace the goal with `TEXT`")
	flags.StringVar(&request.NextAction, "next", "", "replace the next action with `TEXT`")
	flags.StringArrayVar(&request.Subgoals, "subgoal", nil, "add a subgoal, as `TEXT`; may be repeated")
	flags.StringArrayVar(&request.Blockers, "blocker", nil, "add a blocker, as `TEXT`; may be repeated")
	flags.StringArrayVar(&request.Decisions, "decision", nil, "add a decision, as `TEXT`; may be repeated")
	flags.StringSliceVar(&request.Clear, "clear", nil, "first empty these `FIELDS`: "+strings.Join(handoff.Fields(), ", "))
	flags.StringVar(&request.Session, "session", "", "change the session with this `ID`, or the start of it")
	return cmd
}
