package cli

import (
	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/replay"
)

func (a *app) replayCommand() *cobra.Command {
	var request api.ReplayRequest
	cmd := a.withAt(&cobra.Command{
		Use: "replay", GroupID: groupAudit,
		Short: "Verify the log, and that every view and decision follows from it",
		Long: "Checks the hash chain, rebuilds every view in a scratch store, decides every decision again,\n" +
			"and compares. It exits 1 on any difference, and names the first bad event or key.",
		Example: "  harness replay\n  harness replay --at 2h\n  harness replay --repair",
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := api.Replay.Call(cmd.Context(), a.client, request)
			if err == nil {
				err = present(a, report, drawReplay)
			}
			if err == nil && !report.OK {
				err = errReported
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&request.Repair, "repair", false, "first replace the live views with ones rebuilt from the log")
	return cmd
}

func drawReplay(s *show.Screen, report replay.Report) {
	if report.OK {
		s.Heading("Replay verified")
	} else {
		s.Heading("Replay FAILED")
	}
	for _, problem := range report.Problems {
		s.Linef("%s", problem)
	}
	decisions := report.Decisions
	s.Linef("events     %s", show.Count(report.Events))
	s.Linef("decisions  %s checked, %s differ, %s unverifiable",
		show.Count(decisions.Checked), show.Count(decisions.Differ), show.Count(decisions.Unverifiable))
	if report.Digest != "" {
		s.Linef("digest     %s", report.Digest)
		s.Linef("shared     %s", report.SharedDigest)
	}
}
