package claude

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/plaintext"
)

// parseStatus reads what Claude Code gives its status line: the session, its
// directory and its transcript. The report has a kind only if it tells of plan windows.
func parseStatus(payload []byte) (provider.Report, error) {
	payload = bytes.TrimSpace(plaintext.Decode(payload))
	status := adapterkit.JSON(payload)
	if provider.TooDeep(payload) || !gjson.ValidBytes(payload) || !status.IsObject() {
		return provider.Report{}, errors.New("the input is not Claude Code's JSON")
	}
	r := provider.Report{
		Provider: schema.Claude, Session: status.Get("session_id").Word(),
		Dir: status.Get("cwd").Str(), Transcript: status.Get("transcript_path").Str(),
	}
	var windows []schema.PlanWindow
	for kind, limit := range status.Get("rate_limits").Members() {
		if used := adapterkit.UsedPercent(limit.Get("used_percentage"), 100); used != nil {
			window := planWindow(kind, limit.Get("resets_at"))
			window.UsedPercent = used
			window.Exhausted = *window.UsedPercent >= 100
			windows = append(windows, window)
			// The line is drawn many times a minute, and only a change is news.
			r.Key += fmt.Sprintf("plan/%s/%d/%d/", window.Name, *window.UsedPercent, window.Resets)
		}
	}
	if windows != nil {
		r = adapterkit.WithBilling(r, schema.BillingSubscription, windows...)
	}
	return r, nil
}
