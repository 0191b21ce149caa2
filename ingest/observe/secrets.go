package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
)

// resultSecrets records the kinds of secret in a tool's result, and prepares their masking in case a rule asks for it.
func resultSecrets(_ context.Context, o *Observation) {
	e := o.Event
	if !o.Live() || !e.Kind.AfterAction() {
		return
	}
	// Offline the rule has no policy to read its switch from.
	if offline := e.Facts.Policy == ""; offline && !o.Policy.Secrets.RedactOutput {
		return
	}
	level, found := redact.ForModel, redact.Counts{}
	if o.Policy.Secrets.EntropyInOutput {
		level |= redact.Random
	}
	output, masked := e.Text.Output, o.Secrets.Mask(e.Text.Output, level, found)
	if len(found) == 0 {
		return
	}
	if e.Facts.Guard == nil {
		e.Facts.Guard = new(schema.Guard)
	}
	for _, kind := range slices.Sorted(maps.Keys(found)) {
		e.Facts.Guard.Secrets = append(e.Facts.Guard.Secrets, string(kind))
	}
	// What is stored then hides all that the model was not shown.
	e.Text.Output = masked
	o.Rewrites = append(o.Rewrites, func(text string) string {
		if text == output {
			return masked
		}
		return o.Secrets.Mask(text, level, nil)
	})
}
