package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/replay"
	"github.com/harness/harness/schema"
)

const narrowHelp = "only the project with this `NAME`, remote or id; . is this one"

// placeLabel names a project, and its machine if that is another.
func placeLabel(legend *api.Legend, origin, project string) string {
	name := cmp.Or(legend.Projects[project], "-")
	if host, remote := legend.Hosts[origin]; remote {
		return name + "@" + cmp.Or(host, show.ShortID(origin))
	}
	return name
}

// sinceFlag reads the value of a --since flag; empty is the beginning of time.
func sinceFlag(text string) (schema.Time, error) {
	if text == "" {
		return 0, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return schema.At(day), nil
	}
	if span, ok := parseSpan(text); ok {
		return schema.At(time.Now().Add(-span)), nil
	}
	moment, err := replay.ParseMoment(text, time.Now())
	if err != nil || moment.Time == 0 {
		return 0, api.Usagef("--since: %q is not a time: use 2026-03-01, 2026-03-01T14:30, or 2h for two hours ago", text)
	}
	return moment.Time, nil
}

// parseSpan reads a positive duration, in which "7d" is seven days.
func parseSpan(text string) (time.Duration, bool) {
	const mostDays = 100 * 365
	if digits, found := strings.CutSuffix(text, "d"); found {
		days, err := strconv.Atoi(digits)
		return time.Duration(days) * 24 * time.Hour, err == nil && days > 0 && days <= mostDays
	}
	span, err := time.ParseDuration(text)
	return span, err == nil && span > 0
}

func (a *app) sessionsCommand() *cobra.Command {
	const rowsShown = 20
	var request api.SessionsRequest
	var since string
	cmd := &cobra.Command{
		Use: "sessions [ID]", GroupID: groupWatch, Short: "List past and present sessions, or show one", Args: cobra.MaximumNArgs(1),
		Example: "  harness sessions --project . --since 24h\n  harness sessions 3f2a91c0",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				request.Session = args[0]
				return ask(cmd, a, api.Sessions, request, drawOneSession)
			}
			if request.Since, err = sinceFlag(since); err != nil {
				return err
			}
			if known := []schema.Provider{"", schema.Claude, schema.Codex, schema.Gemini, schema.Cursor}; !slices.Contains(known, request.Provider) {
				return api.Usagef("%q is not a provider: use claude, codex, gemini or cursor", request.Provider)
			}
			if !cmd.Flags().Changed("limit") && !a.json {
				request.Limit = rowsShown
			}
			return ask(cmd, a, api.Sessions, request, drawSessionList)
		},
	}
	cmd.Flags().StringVar(&request.Project, "project", "", narrowHelp)
	cmd.Flags().StringVar((*string)(&request.Provider), "provider", "", "only this `PROVIDER`")
	cmd.Flags().StringVar(&since, "since", "", "only sessions active since `TIME`")
	cmd.Flags().IntVarP(&request.Limit, "limit", "n", 0, "show at most `N`; 0 is all (default 20, and all under --json)")
	return a.withAt(cmd)
}

func drawSessionList(s *show.Screen, list api.SessionList) {
	if len(list.Sessions) == 0 {
		s.Linef("No sessions. `harness setup` records new ones, and `harness import` reads past ones.")
		return
	}
	var rows [][]string
	for _, row := range list.Sessions {
		rows = append(rows, []string{
			show.ShortID(cmp.Or(row.Name, row.ID)), string(row.Provider), placeLabel(&list.Legend, row.Origin, row.Project), string(row.State),
			show.Ago(list.Now.Sub(row.Last)), show.Count(row.Prompts), show.Count(row.ToolCalls), row.Title.Text,
		})
	}
	s.Table([]string{"SESSION", "PROVIDER", "PROJECT", "STATE", ">ACTIVE", ">PROMPTS", ">CALLS", "FIRST PROMPT"}, rows)
	if list.More {
		s.Linef("There are more: use --limit, or --limit 0 for all.")
	}
}

func drawOneSession(s *show.Screen, list api.SessionList) {
	row := list.Sessions[0]
	var sources []string
	for _, source := range row.Sources {
		sources = append(sources, string(source))
	}
	s.Heading(string(row.Provider) + " session " + cmp.Or(row.Name, row.ID))
	s.Table(nil, slices.DeleteFunc([][]string{
		{"First prompt", row.Title.Text},
		{"Project", placeLabel(&list.Legend, row.Origin, row.Project)},
		{"Branch", row.Branch},
		{"Model", row.Model},
		{"Forked from", row.ForkedFrom},
		{"State", string(row.State) + ", last active " + show.Ago(list.Now.Sub(row.Last))},
		{"Started", row.Started.Std().Local().Format(time.DateTime) + ", ran for " + row.Last.Sub(row.Started).Round(time.Second).String()},
		{"Work", show.Plural(row.Prompts, "prompt") + ", " + show.Plural(row.ToolCalls, "tool call") + ", " +
			show.Count(row.Failures) + " failed, " + show.Plural(row.Refusals, "refusal")},
		{"Recorded", show.Plural(row.Events, "event") + " from " + strings.Join(sources, ", ")},
	}, func(pair []string) bool { return pair[1] == "" }))
	var agents [][]string
	for _, sub := range row.Subagents {
		agents = append(agents, []string{sub.ID, sub.Type, sub.Model, show.Count(sub.ToolCalls), sub.Last.Sub(sub.Started).Round(time.Second).String()})
	}
	if agents != nil {
		s.Linef("")
		s.Table([]string{"SUBAGENT", "TYPE", "MODEL", ">CALLS", ">TIME"}, agents)
	}
}

func (a *app) presenceCommand() *cobra.Command {
	var request api.PresenceRequest
	cmd := &cobra.Command{
		Use: "presence", GroupID: groupWatch, Short: "Show who is at work now, and on which files",
		Example: "  harness presence\n  harness presence --project . --at 1h",
		RunE:    func(cmd *cobra.Command, _ []string) error { return ask(cmd, a, api.Presence, request, drawPresence) },
	}
	cmd.Flags().StringVar(&request.Project, "project", "", narrowHelp)
	return a.withAt(cmd)
}

func drawPresence(s *show.Screen, list api.PresenceList) {
	if len(list.Sessions) == 0 {
		s.Linef("No session is live. `harness sessions` lists past ones.")
		return
	}
	var rows [][]string
	names := map[string]string{}
	for _, session := range list.Sessions {
		var paths []string
		for _, claim := range slices.Backward(session.Claims) {
			paths = append(paths, claim.Path)
		}
		names[session.ID] = show.ShortID(cmp.Or(session.Name, session.ID))
		rows = append(rows, []string{
			names[session.ID], string(session.Provider), placeLabel(&list.Legend, session.Origin, session.Project), session.Branch,
			string(session.State), show.Ago(list.Now.Sub(session.Seen)), strings.Join(paths, ", "),
		})
	}
	s.Table([]string{"SESSION", "PROVIDER", "PROJECT", "BRANCH", "STATE", ">SEEN", "CLAIMS"}, rows)
	for _, collision := range list.Collisions {
		var who []string
		for _, id := range collision.Sessions {
			who = append(who, names[id])
		}
		s.Linef("Collision on %s: %s", show.Line(collision.Path), show.Line(strings.Join(who, ", ")))
	}
}

func (a *app) stagnationCommand() *cobra.Command {
	var request api.StagnationRequest
	cmd := &cobra.Command{
		Use: "stagnation", GroupID: groupWatch, Short: "Show the sessions that are going round in circles",
		Example: "  harness stagnation\n  harness stagnation --project . --old",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.Stagnation, request, drawStagnation)
		},
	}
	cmd.Flags().StringVar(&request.Project, "project", "", narrowHelp)
	cmd.Flags().BoolVar(&request.Old, "old", false, "include findings that have not recurred for a day")
	return a.withAt(cmd)
}

func drawStagnation(s *show.Screen, list api.StagnationList) {
	if len(list.Findings) == 0 {
		s.Linef("No session is stuck.")
		return
	}
	var rows [][]string
	for _, f := range list.Findings {
		rows = append(rows, []string{
			show.ShortID(cmp.Or(f.Name, f.ID)), string(f.Provider), placeLabel(&list.Legend, f.Origin, f.Project), string(f.Kind),
			show.Ago(list.Now.Sub(f.Last)), f.String(),
		})
	}
	s.Table([]string{"SESSION", "PROVIDER", "PROJECT", "KIND", ">LAST", "FINDING"}, rows)
}
