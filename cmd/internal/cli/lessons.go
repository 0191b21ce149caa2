package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
)

func (a *app) lessonsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lessons", GroupID: groupSteer, Short: "List, add and promote what sessions are taught"}
	cmd.AddCommand(
		a.withAt(&cobra.Command{
			Use: "list", Short: "List this project's lessons with the global and core ones, the best first",
			RunE: func(cmd *cobra.Command, _ []string) error {
				return ask(cmd, a, api.Lessons, api.Asked{Request: schema.CommandRequest("lessons")}, drawLessons)
			},
		}),
		a.addLessonCommand(),
		&cobra.Command{
			Use: "promote ID", Short: "Make one of this project's lessons apply to every project", Args: exactly(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return ask(cmd, a, api.PromoteLesson, args[0], drawAddedLesson)
			},
		},
	)
	return cmd
}

func (a *app) addLessonCommand() *cobra.Command {
	request := api.LessonRequest{Asked: api.Asked{Request: schema.CommandRequest("lessons")}}
	var from, until string
	cmd := &cobra.Command{
		Use: "add INSTRUCTION", Short: "Add an active lesson", Args: exactly(1),
		Example: `  harness lessons add "Run go generate after editing a .proto file." --gate test --token undefined --ref api/gen.go`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Text = args[0]
			if request.Starts, err = a.lessonDay("--from", from, 0); err != nil {
				return err
			}
			if request.Expires, err = a.lessonDay("--until", until, 1); err != nil {
				return err
			}
			return ask(cmd, a, api.AddLesson, request, drawAddedLesson)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Gate, "gate", "", "show it when the gate or rail called `NAME` fails")
	flags.StringVar(&request.Avoid, "avoid", "", "`TEXT` on what not to do")
	flags.StringVar(&request.Prefer, "prefer", "", "`TEXT` on what to do instead")
	flags.StringVar(&request.Check, "check", "", "`TEXT` on what to make sure of before retrying")
	flags.StringSliceVar(&request.Tokens, "token", nil, "a `WORD` in a failure that makes it relevant")
	flags.StringArrayVar(&request.Refs, "ref", nil, "withhold it once this `PATH[:SYMBOL]` is gone")
	flags.StringVar(&from, "from", "", "the first `DAY` on which it holds, as YYYY-MM-DD")
	flags.StringVar(&until, "until", "", "the last `DAY` on which it holds")
	flags.BoolVar(&request.Pinned, "pin", false, "show it first, and never let it age out")
	flags.BoolVar(&request.Global, "global", false, "apply it to every project on this machine")
	return cmd
}

// lessonDay gives the local midnight that lies some days after the start of a day.
func (a *app) lessonDay(flag, day string, after int) (schema.Time, error) {
	if day == "" {
		return 0, nil
	}
	start, err := time.ParseInLocation(time.DateOnly, day, a.zone)
	if err != nil || start.Year() < 1971 || start.Year() > 2200 {
		return 0, api.Usagef("%s: %q is not a day between 1971 and 2200: write it as YYYY-MM-DD", flag, day)
	}
	return schema.At(start.AddDate(0, 0, after)), nil
}

func drawAddedLesson(s *show.Screen, lesson api.ListedLesson) {
	s.Linef("Added %s as a %s lesson; it is %s.", show.ShortID(lesson.ID), lesson.Tier, lesson.State)
}

func drawLessons(s *show.Screen, list api.LessonList) {
	var rows [][]string
	for _, l := range list.Lessons {
		id, state := l.ID, []string{string(l.State)}
		if l.Tier != memory.TierCore {
			id = show.ShortID(id)
		}
		if l.BrokenRef != "" {
			state[0] = "withheld (no " + l.BrokenRef + ")"
		}
		if l.Pinned {
			state = append(state, "pinned")
		}
		if l.Author == memory.BySession {
			state = append(state, "by an agent")
		}
		confidence := fmt.Sprintf("%d%%", l.Confidence/10_000)
		rows = append(rows, []string{id, string(l.Tier), strings.Join(state, ", "), l.Entry.Lesson.Gate, confidence, lessonCredit(l.Use), l.Text})
	}
	s.Table([]string{"=ID", "TIER", "STATE", "GATE", ">CONFIDENCE", ">HELPED", "LESSON"}, rows)
	if !list.Enabled {
		s.Linef("\nNo session is shown these until intelligence.lessons.enabled is true.")
	}
}

// lessonCredit gives no rate for a lesson without grades, which is not the same as one that never helped.
func lessonCredit(use memory.Use) string {
	switch graded := use.Helped + use.Neutral; {
	case graded > 0:
		return fmt.Sprintf("%d of %d", use.Helped, graded)
	case use.Shown > 0:
		return "unproven"
	}
	return "-"
}
