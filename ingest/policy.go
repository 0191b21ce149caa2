package ingest

import (
	"context"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/steer"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// policySource finds the policy in force for an observation.
type policySource struct{ defaults *policy.Policy }

// newPolicySource takes Pipeline.Peek, or nil while the daemon is down.
func newPolicySource(wire.Home, func(func(projections.Reader)) error) *policySource {
	return &policySource{defaults: policy.Default()}
}

// resolve sets the observation's Policy.
func (s *policySource) resolve(_ context.Context, o *observe.Observation) { o.Policy = s.defaults }

// machine is the policy outside any project. It is first called before the log is open.
func (s *policySource) machine() *policy.Policy { return s.defaults }

// decide runs on the writer.
func (s *policySource) decide(views projections.Reader, e *schema.Event) steer.Outcome {
	return steer.Decide(s.defaults, views, e)
}
