package doctor

import (
	"context"
	"errors"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/diagnosis"
	"github.com/harness/harness/events/hub"
)

func (d Doctor) checkSync(ctx context.Context) (findings []diagnosis.Finding) {
	if _, err := api.Subscribers.Call(ctx, d.Client, api.None{}); err != nil {
		findings = append(findings, diagnosis.Warn("readers", err.Error(), ""))
	}
	if _, err := hub.LoadMembership(string(d.Client.Home)); errors.Is(err, hub.ErrNotJoined) {
		return findings
	}
	switch r, err := api.SyncStatus.Call(ctx, d.Client, api.None{}); {
	case err != nil:
		return append(findings, diagnosis.Warn("sync", err.Error(), "see `harness sync status`"))
	case r.Problem != "":
		return append(findings, diagnosis.Warn("sync", r.Problem, "recording goes on; see `harness sync status`"))
	default:
		return append(findings, diagnosis.OK("sync", r.Summary(d.Now)))
	}
}
