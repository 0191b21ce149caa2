package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/gate"
	"github.com/harness/harness/schema"
)

type gateOutcomes struct {
	OK    bool          `json:"ok"`
	Gates []gateOutcome `json:"gates"`
}

// gateOutcome is the result of a gate or of a checker.
type gateOutcome struct {
	Name       string             `json:"name"`
	Outcome    schema.GateOutcome `json:"outcome"`
	Reason     string             `json:"reason,omitempty"`
	Argv       []string           `json:"argv,omitempty"`
	Exit       int                `json:"exit"`
	DurationMs int64              `json:"duration_ms"`
	Count      int                `json:"finding_count"`
	Findings   []schema.Finding   `json:"findings"`
	Output     string             `json:"output,omitempty"`
	why        string
}

func (a *app) gateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "gate [NAME...]", GroupID: groupSteer, Args: cobra.ArbitraryArgs, ValidArgs: slices.Concat(decide.GateNames(), decide.CheckNames()),
		Short: "Run the project's gates now, as a stop would",
		Long: "gate runs the lint, test and docs commands and the checkers that are switched on, or only those named.\n" +
			"It reuses no earlier result, logs its own, and exits 1 unless all pass.",
		Example: "  harness gate\n  harness gate test\n  harness gate comments duplication     try checkers on your uncommitted changes",
		RunE: func(cmd *cobra.Command, names []string) error {
			plan, err := api.PlanGates.Call(cmd.Context(), a.client, names)
			if err != nil {
				return err
			}
			result, release := gate.Run(cmd.Context(), plan, ingest.GateHost(a.home, plan.Root))
			defer release()
			if _, err := api.RecordGates.Call(cmd.Context(), a.client, *result); err != nil {
				return err
			}
			outcomes := outcomesOf(plan, result)
			if err := present(a, outcomes, drawGates); err != nil || outcomes.OK {
				return err
			}
			return errReported
		},
	}
}

func outcomesOf(plan *gate.Plan, result *gate.Result) gateOutcomes {
	var all []gateOutcome
	for i, run := range result.Inspection.Gates {
		report := result.Reports[i]
		all = append(all, gateOutcome{
			Name: run.Name, Outcome: run.Outcome, Reason: run.Reason, Argv: report.Argv, Exit: run.Exit, DurationMs: run.DurationMs,
			Count: run.Findings, Findings: append([]schema.Finding{}, report.Findings...), Output: report.Output, why: decide.WhyNoVerdict(&run),
		})
	}
	for _, name := range plan.Checks {
		o := gateOutcome{Name: name, Outcome: schema.GatePass, Findings: []schema.Finding{}}
		i := slices.IndexFunc(result.Inspection.Checks, func(check schema.CheckRun) bool { return check.Name == name })
		if i < 0 {
			o.Outcome, o.Reason = schema.GateSkipped, result.Inspection.Unseen
			if o.Reason == "" {
				o.Reason = schema.ReasonGitFailed
			}
			o.why = decide.WhyNoVerdict(&schema.GateRun{Reason: o.Reason})
		} else if o.Count = result.Inspection.Checks[i].Violations; o.Count > 0 {
			o.Outcome = schema.GateFail
			o.Findings = slices.DeleteFunc(slices.Clone(result.Violations), func(f schema.Finding) bool { return f.Check != name })
		}
		all = append(all, o)
	}
	return gateOutcomes{Gates: all, OK: !slices.ContainsFunc(all, func(o gateOutcome) bool { return o.Outcome != schema.GatePass })}
}

func drawGates(s *show.Screen, outcomes gateOutcomes) {
	for _, o := range outcomes.Gates {
		detail := show.Line(strings.Join(o.Argv, " "))
		if o.Reason != "" {
			detail = strings.TrimPrefix(detail+": "+o.why, ": ")
		} else if len(o.Argv) > 0 {
			detail += " (" + (time.Duration(o.DurationMs) * time.Millisecond).String() + ")"
		}
		s.Linef("%-7s  %s", o.Outcome, strings.TrimSpace(o.Name+"  "+detail))
		for _, f := range o.Findings {
			s.Linef("%9s%s", "", show.Line(decide.DescribeFinding(f)))
		}
		if more := o.Count - len(o.Findings); more > 0 {
			s.Linef("%9s…and %d more", "", more)
		}
		if o.Outcome == schema.GateConfig && o.Output != "" {
			s.Linef("%9s%s", "", show.Line(o.Output[strings.LastIndexByte(o.Output, '\n')+1:]))
		}
	}
}
