package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema"
)

// monitorSecrets records the kinds of secret in a prompt that is really a command's output, and masks them as in a result.
func monitorSecrets(_ context.Context, o *Observation) {
	if !o.Live() || !o.Effects.Monitored || !o.Policy.Secrets.RedactOutput {
		return
	}
	e, level, found := o.Event, redact.ForModel, redact.Counts{}
	if o.Policy.Secrets.EntropyInOutput {
		level |= redact.Random
	}
	if e.Text.Prompt = o.Secrets.Mask(e.Text.Prompt, level, found); len(found) == 0 {
		return
	}
	e.Facts.Guard = new(schema.Guard)
	for _, kind := range slices.Sorted(maps.Keys(found)) {
		e.Facts.Guard.Secrets = append(e.Facts.Guard.Secrets, string(kind))
	}
}
