package api

import (
	"context"
	"time"

	"github.com/harness/harness/projections/rejections"
	"github.com/harness/harness/schema/policy"
)

// rejectionMemory is how long after its last occurrence unreadable input is still reported.
const rejectionMemory = 7 * 24 * time.Hour

// Health is what only the daemon knows about the state of a home.
type Health struct {
	Events uint64 `json:"events"`
	// Damage is what was wrong with the log when it was opened, and Halted why nothing can be logged.
	Damage     string `json:"damage,omitempty"`
	Halted     string `json:"halted,omitempty"`
	StoreBytes int64  `json:"store_bytes"`
	StoreLimit int64  `json:"store_limit"`
	// Policy is what a new session in the caller's directory would work under.
	Policy     PolicyHealth       `json:"policy"`
	Rejections []rejections.Tally `json:"rejections,omitempty"`
}

// PolicyHealth is the part of a policy that says whether its files are in order.
type PolicyHealth struct {
	Files      int              `json:"files"`
	Problems   []policy.Problem `json:"problems,omitempty"`
	Withheld   []string         `json:"withheld,omitempty"`
	Fence      string           `json:"fence"`
	RecordOnly bool             `json:"record_only,omitempty"`
}

// Examine reports on the home. It answers even when the log is damaged.
var Examine = Action("doctor", func(ctx context.Context, call *Call, _ None) (Health, error) {
	log := call.Pipeline.Log()
	health := Health{Damage: describeError(log.Damage())}
	inForce, _ := call.Pipeline.Policy(nil, call.Workspace(ctx), "")
	problems := inForce.Problems
	err := call.Read(ctx, func(r *Reading) error {
		health.Rejections = rejections.Since(r.Views, r.Origin, r.Now.Add(-rejectionMemory))
		inForce = r.policyHere(ctx)
		return nil
	})
	health.Policy = PolicyHealth{Files: len(inForce.Sources), Problems: problems, Withheld: inForce.Withheld, Fence: inForce.Run.Fence}
	health.Policy.RecordOnly = inForce.Record.Only
	health.Events = log.Head().Seq
	health.Halted = describeError(call.Pipeline.Halted())
	health.StoreBytes, health.StoreLimit = log.Usage()
	if health.Halted != "" {
		return health, nil
	}
	return health, err
})

// policyHere is the policy of a new session in the caller's worktree.
func (r *Reading) policyHere(ctx context.Context) *policy.Policy {
	inForce, _ := r.Pipeline.Policy(r.Views, r.Workspace(ctx), "")
	return inForce
}

func describeError(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
