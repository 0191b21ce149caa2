package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/replay"
	"github.com/harness/harness/schema"
)

// scopeFlags narrow a command to a part of the record.
type scopeFlags struct {
	session, project string
	provider         schema.Provider
	// since and until are set by parse. The first is included and the second is not.
	since, until         schema.Time
	sinceText, untilText string
}

func (f *scopeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.session, "session", "", "only the session with this `ID`, or the start of it")
	cmd.Flags().StringVar(&f.project, "project", "", narrowHelp)
	cmd.Flags().StringVar((*string)(&f.provider), "provider", "", "only this `PROVIDER`")
	cmd.Flags().StringVar(&f.sinceText, "since", "", "only from `TIME` on: 2026-03-01, 2026-03-01T14:30, or 2h for two hours ago")
	cmd.Flags().StringVar(&f.untilText, "until", "", "only up to `TIME`; a date includes its day")
}

func (f *scopeFlags) parse() (err error) {
	if known := []schema.Provider{"", schema.Claude, schema.Codex, schema.Gemini, schema.Cursor}; !slices.Contains(known, f.provider) {
		return api.Usagef("%q is not a provider: use claude, codex, gemini or cursor", f.provider)
	}
	if f.since, err = sinceFlag(f.sinceText); err != nil || f.untilText == "" {
		return err
	}
	moment, err := replay.ParseMoment(f.untilText, time.Now())
	if err != nil || moment.Time == 0 {
		return api.Usagef("--until: %q is not a time: use 2026-03-01, 2026-03-01T14:30, or 2h for two hours ago", f.untilText)
	}
	f.until = moment.Time + 1
	return nil
}

func (f *scopeFlags) holds(t schema.Time) bool { return t >= f.since && (f.until == 0 || t < f.until) }
