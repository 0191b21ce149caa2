package ingest

import (
	"context"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Policies reads the policy files on disk.
func (p *Pipeline) Policies() *observe.Policies { return p.policies }

// MachinePolicy is what the machine's own files say now.
func (p *Pipeline) MachinePolicy() *policy.Policy {
	return p.policies.Snapshot("").Files.Resolve(nil, policy.Flags{})
}

// setPolicyFromFiles serves where there are no views to say what the operator has accepted.
func (in *intake) setPolicyFromFiles(o *observe.Observation) {
	o.Policy = in.policies.Snapshot(o.Workspace.Root).Files.Resolve(nil, policy.Flags{})
}

// setLivePolicy names the files in the event, and logs them first if they are
// new, so that observers work under the very policy that will decide.
func (p *Pipeline) setLivePolicy(o *observe.Observation) {
	snapshot := p.policies.Snapshot(o.Workspace.Root)
	e := o.Event
	e.Origin, e.Facts.Policy = p.log.Origin(), snapshot.Hash
	look := func(views projections.Reader) {
		if policies.Recorded(views, e.Origin, snapshot.Hash) {
			o.Policy = policies.For(views, e)
		}
	}
	if p.Peek(look) == nil && o.Policy == nil {
		record := policies.Record(snapshot.Files)
		record.Delivery = schema.DeliveryKey("policy", snapshot.Hash)
		if _, err := p.Submit(context.Background(), &Draft{Event: record}); err == nil {
			_ = p.Peek(look)
		}
	}
	if o.Policy == nil {
		// The writer is halted, and will send this hook to the spool.
		p.setPolicyFromFiles(o)
	}
}
