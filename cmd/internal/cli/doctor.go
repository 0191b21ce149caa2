package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/setup"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/projections/rejections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// doctorPatience bounds the wait for a daemon that is alive but deaf.
const doctorPatience = 30 * time.Second

type doctorReport struct {
	OK     bool            `json:"ok"`
	Checks []setup.Finding `json:"checks"`
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", GroupID: groupStart,
		Short:   "Check the wiring, the policy and the log, and say how to mend them",
		Long:    "doctor exits 1 if something keeps harness from recording or deciding. Warnings do not change the exit code.",
		Example: "  harness doctor\n  harness doctor --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			in, err := a.installation(cmd.Context(), true)
			if err != nil {
				return err
			}
			checks := slices.Concat([]setup.Finding{in.CheckPrograms()}, in.CheckWiring(), a.checkHome(cmd.Context()))
			report := doctorReport{Checks: checks, OK: !slices.ContainsFunc(checks, func(f setup.Finding) bool { return f.Status == setup.StatusFail })}
			if err := present(a, report, drawDoctorReport); err != nil || report.OK {
				return err
			}
			return errReported
		},
	}
}

func drawDoctorReport(s *show.Screen, report doctorReport) {
	for _, finding := range report.Checks {
		s.Linef("%-4s  %-8s  %s", finding.Status, finding.Check, show.Line(finding.Detail))
		if finding.Cure != "" {
			s.Linef("%16s→ %s", "", finding.Cure)
		}
	}
}

func (a *app) checkHome(ctx context.Context) []setup.Finding {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	// The daemon drains the spool before it answers, so whatever is there both before and after is stuck.
	spooled, _ := a.home.Spool().Entries()
	health, err := api.Examine.Call(ctx, a.client, api.None{})
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer in %s", doctorPatience)
	}
	if err != nil {
		return []setup.Finding{
			setup.Fail("daemon", err.Error(), "run `harness daemon stop` and try again; its messages are in "+a.home.DaemonLog()),
			a.checkSpool(spooled),
		}
	}
	return slices.Concat(
		[]setup.Finding{checkLogHealth(&health), checkStoreRoom(&health), a.checkSpool(spooled), a.checkPriceTable()},
		checkPolicyFiles(health.Policy), checkRejections(health.Rejections),
		a.checkProofs(ctx), a.checkAllowlist(ctx), checkFence(ctx, &health), a.checkSync(ctx),
	)
}

func checkLogHealth(health *api.Health) setup.Finding {
	switch {
	case health.Damage != "":
		return setup.Fail("log", "damaged: "+health.Damage, "run `harness repair`, or restore a backup; hooks are spooled until then")
	case health.Halted != "":
		return setup.Fail("log", "nothing can be logged: "+health.Halted, "remove the cause, then run `harness daemon stop`; hooks are spooled until then")
	}
	return setup.OK("log", show.Plural(health.Events, "event")+"; `harness replay` verifies them all")
}

func checkStoreRoom(health *api.Health) setup.Finding {
	const cure = "raise store.maxBytes in the machine's config.json, then run `harness daemon stop`"
	detail := show.Bytes(health.StoreBytes) + " of " + show.Bytes(health.StoreLimit)
	switch {
	case health.StoreBytes >= health.StoreLimit:
		return setup.Fail("store", "full: "+detail, cure)
	case health.StoreBytes >= health.StoreLimit/100*ingest.StoreWarningPercent:
		return setup.Warn("store", fmt.Sprintf("over %d%% full: %s", ingest.StoreWarningPercent, detail), cure)
	}
	return setup.OK("store", detail)
}

func (a *app) checkSpool(before []string) setup.Finding {
	now, err := a.home.Spool().Entries()
	if err != nil {
		return setup.Fail("spool", err.Error(), "make "+a.home.Path("spool")+" a directory that you can write")
	}
	stuck := slices.DeleteFunc(now, func(path string) bool {
		_, found := slices.BinarySearch(before, path)
		return !found
	})
	if len(stuck) > 0 {
		return setup.Fail("spool", "not draining: "+show.Plural(len(stuck), "hook")+" not yet in the log",
			"mend what fails above; the cause is in "+a.home.DaemonLog())
	}
	return setup.OK("spool", "empty")
}

func (a *app) checkPriceTable() setup.Finding {
	table, err := prices.InForce(string(a.home))
	switch {
	case err != nil:
		return setup.Fail("prices", err.Error(), "mend or delete the file; until then its prices are not used")
	case table.Stale(a.now()):
		return setup.Warn("prices", "the table is stale: it dates from "+table.Published, "run `harness prices refresh FILE|URL`, or upgrade harness")
	}
	return setup.OK("prices", show.Plural(len(table.Models), "model")+" as of "+table.Published)
}

func checkPolicyFiles(health api.PolicyHealth) []setup.Finding {
	var findings []setup.Finding
	for _, problem := range health.Problems {
		findings = append(findings, setup.Fail("policy", problem.Error(), "mend the file; what is wrong in it does not apply"))
	}
	if len(health.Withheld) > 0 {
		findings = append(findings, setup.Warn("policy", "not in force until you accept this project's policy: "+strings.Join(health.Withheld, ", "),
			"read it, then run `harness policy accept`"))
	}
	if findings == nil {
		return []setup.Finding{setup.OK("policy", show.Plural(health.Files, "file")+" over the defaults")}
	}
	return findings
}

func (a *app) checkAllowlist(ctx context.Context) []setup.Finding {
	// If the views cannot be read, the check of the log says so.
	if idle, err := api.IdleAllowlist.Call(ctx, a.client, api.None{}); err != nil || !idle {
		return nil
	}
	return []setup.Finding{setup.Warn("subagents", "enforceAllowlist is on, but allowedModels is empty, so it enforces nothing",
		"list the models under subagents.allowedModels")}
}

func checkRejections(tallies []rejections.Tally) []setup.Finding {
	if len(tallies) == 0 {
		return []setup.Finding{setup.OK("input", "none rejected this week")}
	}
	var findings []setup.Finding
	for _, tally := range tallies {
		what, cure := "rejected input", "nothing, if it has stopped; `harness events --kind "+string(tally.Kind)+"` shows each"
		if tally.Kind == schema.ClientUnknown {
			what, cure = "unknown event", "upgrade harness; they are recorded meanwhile, and `harness events --kind "+string(tally.Kind)+"` shows each"
		}
		place := ""
		if tally.File != "" {
			place = strings.TrimSuffix(fmt.Sprintf("%s:%d", tally.File, tally.Line), ":0") + ": "
		}
		findings = append(findings, setup.Warn("input", fmt.Sprintf("%s from %s, the latest at %s: %s%s",
			show.Plural(tally.Count, what), strings.TrimSpace(string(tally.Provider)+" "+string(tally.Source)), tally.Last, place, tally.Cause), cure))
	}
	return findings
}
