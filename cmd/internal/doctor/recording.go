package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/diagnosis"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/projections/rejections"
	"github.com/harness/harness/schema"
)

func checkLogHealth(health *api.Health) diagnosis.Finding {
	const meanwhile = "; hooks are spooled until then"
	switch {
	case health.Damage != "":
		return diagnosis.Fail("log", "damaged: "+health.Damage, "run `harness repair`, or restore a backup"+meanwhile)
	case health.Halted != "":
		return diagnosis.Fail("log", "nothing can be logged: "+health.Halted, "remove the cause, then run `harness daemon stop`"+meanwhile)
	}
	return diagnosis.OK("log", show.Plural(health.Events, "event")+"; `harness replay` verifies them all")
}

func checkStoreRoom(health *api.Health) diagnosis.Finding {
	const cure = "raise store.maxBytes in the machine's config.json, then run `harness daemon stop`"
	detail := show.Bytes(health.StoreBytes) + " of " + show.Bytes(health.StoreLimit)
	switch {
	case health.StoreBytes >= health.StoreLimit:
		return diagnosis.Fail("store", "full: "+detail, cure)
	case health.StoreBytes >= health.StoreLimit/100*ingest.StoreWarningPercent:
		return diagnosis.Warn("store", fmt.Sprintf("over %d%% full: %s", ingest.StoreWarningPercent, detail), cure)
	}
	return diagnosis.OK("store", detail)
}

// checkSpool fails if any of the entries that were spooled before the daemon was asked is still there.
func (d Doctor) checkSpool(before []string) diagnosis.Finding {
	now, err := d.Client.Home.Spool().Entries()
	if err != nil {
		return diagnosis.Fail("spool", err.Error(), "make "+d.Client.Home.Path("spool")+" a directory that you can write")
	}
	stuck := slices.DeleteFunc(now, func(path string) bool {
		_, found := slices.BinarySearch(before, path)
		return !found
	})
	if len(stuck) > 0 {
		return diagnosis.Fail("spool", "not draining: "+show.Plural(len(stuck), "hook")+" not yet in the log",
			"mend what fails above; the cause is in "+d.Client.Home.DaemonLog())
	}
	return diagnosis.OK("spool", "empty")
}

func checkRejections(tallies []rejections.Tally) []diagnosis.Finding {
	if len(tallies) == 0 {
		return []diagnosis.Finding{diagnosis.OK("input", "none rejected this week")}
	}
	var findings []diagnosis.Finding
	for _, tally := range tallies {
		listing := "`harness events --kind " + string(tally.Kind) + "` shows each"
		what, cure := "rejected input", "nothing, if it has stopped; "+listing
		if tally.Kind == schema.ClientUnknown {
			what = "unknown event"
			cure = "upgrade harness; they are recorded meanwhile, and " + listing
		}
		place := ""
		if tally.File != "" {
			place = strings.TrimSuffix(fmt.Sprintf("%s:%d", tally.File, tally.Line), ":0") + ": "
		}
		from := strings.TrimSpace(string(tally.Provider) + " " + string(tally.Source))
		detail := fmt.Sprintf("%s from %s, the latest at %s: %s%s", show.Plural(tally.Count, what), from, tally.Last, place, tally.Cause)
		findings = append(findings, diagnosis.Warn("input", detail, cure))
	}
	return findings
}
