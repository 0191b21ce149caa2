package doctor

import (
	"context"
	"strings"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/cmd/internal/setup"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/schema/prices"
)

func (d Doctor) checkPriceTable() setup.Finding {
	table, err := prices.InForce(string(d.Client.Home))
	switch {
	case err != nil:
		return setup.Fail("prices", err.Error(), "mend or delete the file; until then its prices are not used")
	case table.Stale(d.Now):
		return setup.Warn("prices", "the table is stale: it dates from "+table.Published,
			"run `harness prices refresh FILE|URL`, or upgrade harness")
	}
	return setup.OK("prices", show.Plural(len(table.Models), "model")+" as of "+table.Published)
}

func checkPolicyFiles(health api.PolicyHealth) []setup.Finding {
	var findings []setup.Finding
	for _, problem := range health.Problems {
		findings = append(findings, setup.Fail("policy", problem.Error(), "mend the file; what is wrong in it does not apply"))
	}
	if len(health.Withheld) > 0 {
		detail := "not in force until you accept this project's policy: " + strings.Join(health.Withheld, ", ")
		findings = append(findings, setup.Warn("policy", detail, "read it, then run `harness policy accept`"))
	}
	if findings == nil {
		return []setup.Finding{setup.OK("policy", show.Plural(health.Files, "file")+" over the defaults")}
	}
	return findings
}

func (d Doctor) checkAllowlist(ctx context.Context) []setup.Finding {
	// If the views cannot be read, the check of the log says so.
	if idle, err := api.IdleAllowlist.Call(ctx, d.Client, api.None{}); err != nil || !idle {
		return nil
	}
	return []setup.Finding{setup.Warn("subagents", "enforceAllowlist is on, but allowedModels is empty, so it enforces nothing",
		"list the models under subagents.allowedModels")}
}

func (d Doctor) checkProofs(ctx context.Context) []setup.Finding {
	unseen, err := api.UnseenProofs.Call(ctx, d.Client, api.None{})
	if err != nil {
		return []setup.Finding{setup.Warn("rules", err.Error(), "run `harness doctor` again")}
	}
	var findings []setup.Finding
	for _, problem := range unseen {
		findings = append(findings, setup.Warn("rules", problem, "the rule refuses until it is proved; check that your agents can do so"))
	}
	return findings
}

func checkFence(ctx context.Context, health *api.Health) []setup.Finding {
	const cure = "on Linux install bubblewrap from the system's packages, and allow it user namespaces"
	method, err := run.SystemFence(ctx)
	switch {
	case health.Policy.Fence == "off":
		return []setup.Finding{setup.OK("fence", "off, by run.fence")}
	case err == nil:
		return []setup.Finding{setup.OK("fence", method)}
	case health.Policy.Fence == "required":
		return []setup.Finding{setup.Fail("fence", err.Error()+", so `harness run` is refused", cure)}
	}
	return []setup.Finding{setup.Warn("fence", err.Error()+", so an agent under `harness run` can read harness's keys", cure)}
}
