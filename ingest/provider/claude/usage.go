package claude

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// readUsage reads the usage of one request, whose input leaves out the cache.
func readUsage(request string, usage adapterkit.JSON) (schema.Usage, error) {
	var c adapterkit.TokenCounter
	var t schema.Tokens
	var tier, speed, region string
	var minutes int64
	for name, value := range usage.Members() {
		switch name {
		case "input_tokens":
			t.Input = c.Count(name, value)
		case "output_tokens":
			t.Output = c.Count(name, value)
		case "cache_read_input_tokens":
			t.CacheRead = c.Count(name, value)
		case "cache_creation_input_tokens":
			t.CacheWrite = c.Count(name, value)
		case "cache_creation":
			minutes, t.CacheWriteHour = c.Member(value, "ephemeral_5m_input_tokens"), c.Member(value, "ephemeral_1h_input_tokens")
		case "output_tokens_details":
			t.Reasoning = c.Member(value, "thinking_tokens")
		case "server_tool_use":
			t.Searches = c.Member(value, "web_search_requests")
		case "service_tier":
			tier = adapterkit.Service(value)
		case "speed":
			speed = adapterkit.Service(value)
		case "inference_geo":
			if geo := value.Word(); geo != "" && geo != "global" && geo != "not_available" {
				region = "@" + geo
			}
		}
	}
	t.CacheWrite = max(t.CacheWrite, minutes+t.CacheWriteHour)
	return schema.Usage{Request: request, Service: cmp.Or(speed, tier) + region, Tokens: t}, c.Err
}

// appendAdvice reports the calls that the vendor made to an advisor model within a request, whose own counts leave them out.
func appendAdvice(reports []provider.Report, r *provider.Report, request string, usage adapterkit.JSON) ([]provider.Report, error) {
	calls := 0
	for step := range usage.Get("iterations").Elements() {
		if step.Get("type").Str() != "advisor_message" {
			continue
		}
		calls++
		advice, err := readUsage(request+"/advisor/"+strconv.Itoa(calls), step)
		if err != nil {
			return reports, err
		}
		reports = append(reports, r.WithUsage(step.Get("model").Word(), advice))
	}
	return reports, nil
}

// readTotals reads the client's sums by model, which run on across resumes and forks.
func readTotals(byModel adapterkit.JSON) ([]schema.Total, error) {
	var c adapterkit.TokenCounter
	var totals []schema.Total
	for model, sums := range byModel.Members() {
		tokens := schema.Tokens{
			Input:          c.Member(sums, "inputTokens"),
			Output:         c.Member(sums, "outputTokens"),
			CacheRead:      c.Member(sums, "cacheReadInputTokens"),
			CacheWrite:     c.Member(sums, "cacheCreationInputTokens"),
			CacheWriteHour: c.Member(sums, "cacheCreationEphemeral1hInputTokens"),
			Reasoning:      c.Member(sums, "thinkingTokens"),
			Searches:       c.Member(sums, "webSearchRequests"),
		}
		cost := adapterkit.NanoUSD(sums.Get("costUSD"))
		// Messages name the model without the size of context that was asked for, as in NAME[1m].
		model, _, _ = strings.Cut(model, "[")
		if at := totalOf(totals, model); at >= 0 {
			totals[at].Tokens = totals[at].Tokens.Plus(tokens)
			totals[at].NanoUSD += cost
		} else if len(totals) < maxModels {
			totals = append(totals, schema.Total{Model: strings.Clone(model), Tokens: tokens, NanoUSD: cost})
		}
	}
	return totals, c.Err
}

// maxModels is more than any session uses.
const maxModels = 64

func totalOf(totals []schema.Total, model string) int {
	return slices.IndexFunc(totals, func(total schema.Total) bool { return total.Model == model })
}

// planWindow names one of a subscription's limits as all providers do.
func planWindow(kind string, resets adapterkit.JSON) schema.PlanWindow {
	name := strings.NewReplacer("five_hour", "5h", "seven_day", "7d", "_", " ").Replace(kind)
	return schema.PlanWindow{Name: cmp.Or(name, "plan"), Resets: resets.Time()}
}
