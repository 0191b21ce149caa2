package codex

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// meter is what a rollout's reader knows of its counters.
type meter struct {
	// recorded says that requests have records of their own, which the counters only repeat.
	recorded bool
	// total is the last reading of the thread's counter.
	total schema.Tokens
	// stale says that the counter still stands where the parent of a fork left it.
	stale      bool
	forkedFrom string
	// family is the thread from which this one descends by forks, once that is known.
	family string
	// spawnedBy is the parent of a subagent's thread, and spawned is when the thread began.
	spawnedBy string
	spawned   schema.Time
	// searches counts the web searches of the request whose usage comes next.
	searches int64
	// limits are the plan's windows as last reported.
	limits string
}

// readTokens reads usage whose input includes the cache, and whose output includes reasoning.
func readTokens(usage adapterkit.JSON) (schema.Tokens, error) {
	var c adapterkit.TokenCounter
	var t schema.Tokens
	for name, value := range usage.Members() {
		switch name {
		case "input_tokens":
			t.Input = c.Count(name, value)
		case "cached_input_tokens", "cache_read_input_tokens":
			t.CacheRead = c.Count(name, value)
		case "cache_write_input_tokens":
			t.CacheWrite = c.Count(name, value)
		case "output_tokens":
			t.Output = c.Count(name, value)
		case "reasoning_output_tokens":
			t.Reasoning = c.Count(name, value)
		}
	}
	t.Input = max(t.Input-t.CacheRead-t.CacheWrite, 0)
	return t, c.Err
}

func (t *rollout) usageRecord(reports []provider.Report, record adapterkit.JSON) ([]provider.Report, error) {
	tokens, err := readTokens(record.Get("usage"))
	total, totalErr := readTokens(record.Get("thread_token_usage"))
	if err = cmp.Or(err, totalErr); err != nil {
		return reports, err
	}
	r := t.report()
	firstRequest := !t.meter.recorded && t.meter.total == (schema.Tokens{})
	if firstRequest && t.meter.forkedFrom != "" && t.agent == nil {
		// A fork's stream reports a total that begins where its parent's stood.
		inherited := total.Beyond(tokens)
		reports = append(reports, r.WithTotals(schema.Total{Tokens: inherited, Before: &inherited}))
	}
	t.meter.recorded = true
	tokens.Searches, t.meter.searches = t.meter.searches, 0
	usage := schema.Usage{
		Request: cmp.Or(record.Get("response_id").Word(), schema.ID(t.thread, string(record))),
		Service: cmp.Or(adapterkit.Service(record.Get("service_tier")), t.service),
		Tokens:  tokens,
	}
	return append(reports, r.WithUsage(cmp.Or(record.Get("model").Word(), t.model), usage)), nil
}

// tokenCount reads the counters of a rollout that has no records of requests. The
// client repeats them, and a fork copies them with new times, so a request is
// known by where it left the counter of its family of threads.
func (t *rollout) tokenCount(reports []provider.Report, info adapterkit.JSON) ([]provider.Report, error) {
	if t.meter.recorded || t.meter.stale || !info.IsObject() {
		return reports, nil
	}
	total, err := readTokens(info.Get("total_token_usage"))
	last, lastErr := readTokens(info.Get("last_token_usage"))
	if err = cmp.Or(err, lastErr); err != nil {
		return reports, err
	}
	previous := t.meter.total
	switch {
	case total == schema.Tokens{}:
		total = previous.Plus(last)
	case info.Get("last_token_usage") == "":
		last = total.Beyond(previous)
	}
	t.meter.total = total
	if total == previous || last == (schema.Tokens{}) {
		return reports, nil
	}
	if t.meter.family == "" {
		t.meter.family = t.family()
	}
	last.Searches, t.meter.searches = t.meter.searches, 0
	reading := fmt.Sprintf("/%d/%d/%d", total.Prompt(), total.CacheRead, total.Output)
	usage := schema.Usage{Request: t.meter.family + reading, Service: t.service, Tokens: last}
	if t.meter.forkedFrom == "" && t.meter.family != t.thread {
		usage.Formerly = t.thread + reading // Older logs take a spawned thread for a family of its own.
	}
	return append(reports, t.report().WithUsage(cmp.Or(info.Get("model").Word(), t.model), usage)), nil
}

// family finds the thread in which this one's counter began. It is asked at the counter's first reading.
func (t *rollout) family() string {
	// A spawned thread may replay its parent without saying so. No request of its own is answered as soon as a replayed one.
	const replayTime = time.Second
	if m := &t.meter; m.forkedFrom == "" && m.spawnedBy != "" && m.spawned != 0 && t.time.Sub(m.spawned) < replayTime {
		return firstAncestor(t.path, m.spawnedBy, func(meta adapterkit.JSON) string { return cmp.Or(forkedFrom(meta), spawnedBy(meta)) })
	}
	return cmp.Or(firstAncestor(t.path, t.meter.forkedFrom, forkedFrom), t.thread)
}

func forkedFrom(meta adapterkit.JSON) string { return meta.Get("forked_from_id").Word() }

func spawnedBy(meta adapterkit.JSON) string {
	return cmp.Or(meta.Get("parent_thread_id"), meta.Get("source", "subagent", "thread_spawn", "parent_thread_id")).Word()
}

// noteAncestor takes note of a description that a fork copied with its parent's history.
func (m *meter) noteAncestor(id, forkedFrom string) {
	if id == m.forkedFrom && forkedFrom != "" {
		m.forkedFrom = forkedFrom
	}
}

// firstAncestor follows parents back from a thread, through the rollouts that are still there.
func firstAncestor(path, thread string, parentOf func(meta adapterkit.JSON) string) string {
	for seen := []string{""}; !slices.Contains(seen, thread); {
		seen = append(seen, thread)
		thread = cmp.Or(parentOf(descriptionOf(path, thread)), thread)
	}
	return thread
}

// descriptionOf finds a thread's session_meta in the Codex home that holds path, or else beside path.
func descriptionOf(path, thread string) adapterkit.JSON {
	var candidates []string
	for _, dir := range rolloutDirs(string(filepath.Separator)) {
		if at := strings.LastIndex(path, dir+string(filepath.Separator)); at >= 0 {
			candidates = append(candidates, locate(rolloutDirs(path[:at]), thread))
		}
	}
	if !strings.HasPrefix(filepath.Base(path), "rollout-") {
		// The files have been renamed, so their names say nothing.
		const mostNeighbours = 100
		neighbours := adapterkit.Glob(filepath.Dir(path), "*.jsonl")
		candidates = append(candidates, neighbours[:min(len(neighbours), mostNeighbours)]...)
	} else {
		candidates = append(candidates, locate([]string{filepath.Dir(path)}, thread))
	}
	for _, candidate := range candidates {
		for line := range adapterkit.FileLines(candidate) {
			if meta := line.Get("payload"); meta.Get("id").Str() == thread {
				return meta
			}
			break
		}
	}
	return ""
}

// limits reports the plan's windows when they have changed. Only a subscription has any.
func (t *rollout) limits(reports []provider.Report, limits adapterkit.JSON) []provider.Report {
	var windows []schema.PlanWindow
	var state string
	for _, rank := range [...]string{"primary", "secondary"} {
		limit := limits.Get(rank)
		used := adapterkit.UsedPercent(limit.Get("used_percent"), 100)
		if used == nil {
			continue
		}
		window := schema.PlanWindow{Name: windowName(limit.Get("window_minutes").Int(), rank), UsedPercent: used, Exhausted: *used >= 100}
		if id := limits.Get("limit_id").Word(); id != "" && id != "codex" {
			window.Name += " " + id
		}
		window.Resets = limit.Get("resets_at").Time()
		if seconds := limit.Get("resets_in_seconds").Int(); seconds > 0 && seconds < math.MaxInt32 {
			window.Resets = t.time.Add(time.Duration(seconds) * time.Second)
		}
		windows = append(windows, window)
		state += fmt.Sprint(window.Name, *used, int64(window.Resets)/int64(time.Hour))
	}
	if len(windows) == 0 || state == t.meter.limits {
		return reports
	}
	t.meter.limits = state
	return append(reports, adapterkit.WithBilling(t.report(), schema.BillingSubscription, windows...))
}

// windowName rounds, because some versions give five hours as 299 minutes.
func windowName(minutes int64, otherwise string) string {
	switch hours := (minutes + 30) / 60; {
	case hours <= 0:
		return otherwise
	case hours%24 == 0:
		return fmt.Sprintf("%dd", hours/24)
	default:
		return fmt.Sprintf("%dh", hours)
	}
}
