//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/dev/rig"
	"github.com/harness/harness/replay"
)

func TestARealSessionCanBeAuditedOnAnotherMachine(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		w.Put(".netrc", "TOKEN=marzipan\n")
		w.Put("paired.json", `{"mode": "paired"}`)
		s := w.Run(client, "Look around", rig.Shell("cat .netrc"), rig.Shell("chmod +x paired.json"), rig.Say("Done."))

		var attestation api.Attestation
		w.Query(&attestation, "attest", s.ID())
		if refusals := attestation.Sessions[0].Refusals; len(refusals) != 1 || refusals[0].Rule != "secret-access" {
			t.Errorf("attested refusals: %+v", refusals)
		}

		var tried struct {
			WhatIf replay.Forecast `json:"what_if"`
		}
		w.Query(&tried, "replay", "--policy", filepath.Join(w.Repo, "paired.json"))
		if !slices.ContainsFunc(tried.WhatIf.Changes, func(c replay.Change) bool {
			return c.Rule == "paired-ask" && c.Count == 1 && strings.Contains(c.Examples[0].Action, "chmod")
		}) {
			t.Errorf("under the paired posture: %+v", tried.WhatIf)
		}

		bundle := filepath.Join(w.Home, "audit.jsonl")
		w.Harness("audit", "export", "--session", s.ID(), "--out", bundle)
		var report replay.BundleReport
		rig.New(t).Query(&report, "replay", "--bundle", bundle, "--signer", attestation.Signer, "--head", attestation.HeadName)
		if !report.OK || report.Decisions.Checked < 4 || report.Decisions.Unverifiable > 0 {
			t.Errorf("on the other machine: %+v", report.Report)
		}
	})
}
