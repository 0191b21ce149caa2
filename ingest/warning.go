package ingest

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// StoreWarningPercent is how full the log may get before the operator is told.
const StoreWarningPercent = 80

// spoolWarningAge tells a daemon that cannot log from one that is only starting.
const spoolWarningAge = time.Minute

// warnAtStart tells the operator of harness's own trouble as a session starts.
// The agent is not told, so this is no part of the decision.
func warnAtStart(outcome *decide.Outcome, kind schema.Kind, trouble func() string) {
	if kind == schema.SessionStart {
		outcome.Note = strings.TrimSpace(outcome.Note + "\n" + trouble())
	}
}

func (p *Pipeline) storeTrouble() string {
	used, limit := p.log.Usage()
	if limit <= 0 || used < limit/100*StoreWarningPercent {
		return ""
	}
	return fmt.Sprintf("harness: the log is at %d%% of its store limit, past which events are only spooled. "+
		"Raise store.maxBytes in %s, then run `harness daemon stop`.", used*100/limit, p.home.Path("config.json"))
}

func spoolTrouble(home wire.Home) string {
	entries, _ := home.Spool().Entries()
	if len(entries) == 0 {
		return ""
	}
	if oldest, err := os.Stat(entries[0]); err != nil || time.Since(oldest.ModTime()) < spoolWarningAge {
		return ""
	}
	return "harness: the daemon is not logging, so only the floor applies and events are spooled. Run `harness doctor`."
}
