package replay

import (
	"slices"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Trial is a policy to try on the past.
type Trial struct {
	Files policy.Files `json:"files"`
	// KeepConfig and KeepRules lay Files over those parts of the policy that was in force.
	// Otherwise Files replace them.
	KeepConfig bool `json:"keep_config,omitempty"`
	KeepRules  bool `json:"keep_rules,omitempty"`
}

// observedCheck is a check that judges facts which are gathered only while it is on, or only from a live hook.
type observedCheck struct {
	name string
	// keys are the settings that shape what is gathered. Without any, a live hook always has the facts.
	keys []string
	// on says whether the facts are gathered. It is nil if that is whenever the rule of this name is enabled.
	on    func(*policy.Policy) bool
	judge func(*schema.Event) bool
}

func (c observedCheck) gathered(p *policy.Policy) bool {
	if c.on != nil {
		return c.on(p)
	}
	return decide.Enabled(p, c.name)
}

func atStop(e *schema.Event) bool { return e.Kind == schema.Stop }

func beforeWrite(e *schema.Event) bool {
	return e.Kind.BeforeAction() && e.Facts.Tool != nil && e.Facts.Tool.Class == schema.ToolWrite
}

func beforeShell(e *schema.Event) bool { return e.Kind == schema.ShellBefore }

func beforeAction(e *schema.Event) bool { return e.Kind.BeforeAction() }

func afterAction(e *schema.Event) bool { return e.Kind.AfterAction() }

var observedChecks = []observedCheck{
	{
		"grind", []string{"grind.enabled", "grind.lintCommand", "grind.testCommand", "grind.appendFiles", "codePaths"},
		func(p *policy.Policy) bool { return p.Grind.Enabled }, atStop,
	},
	{
		"comments", []string{"comments.enabled", "comments.mode", "comments.onViolation"},
		func(p *policy.Policy) bool { return p.Comments.Enabled }, atStop,
	},
	{"duplication", []string{"duplication.enabled", "duplication.minRun"}, nil, atStop},
	{"supply-chain", []string{"supplyChain.enabled"}, nil, atStop},
	{"docs", []string{"docs.command"}, nil, atStop},
	{
		"ship", []string{"shipGate.enabled", "shipGate.evidenceDir", "shipGate.runtimePathPrefixes", "shipGate.runtimePathExcludes"},
		nil, atStop,
	},
	{"plan", []string{"planGate.enabled"}, nil, atStop},
	{"idle-turn", []string{"intelligence.idleTurnGate"}, nil, atStop},
	{"observe", []string{"observe.enabled", "observe.rails"}, func(p *policy.Policy) bool { return p.Observe.Enabled }, atStop},
	{
		"untrusted-command", []string{"untrustedContent.mode"},
		nil, beforeShell,
	},
	{"secret-output", []string{"secrets.entropyInOutput"}, nil, afterAction},
	{
		"budget", []string{"budget.sessionUsd", "budget.dayUsd", "budget.projectDayUsd"},
		nil, beforeAction,
	},
	{"edit-collision", nil, nil, beforeWrite},
}

// tried is the trial's policy where a certain one had been in force.
type tried struct {
	policy *policy.Policy
	// unjudged are the checks that it lacks the facts for. They are set as they had been.
	unjudged []observedCheck
}

// instead works out what stands in for a recorded policy; imported history had none.
func (t Trial) instead(recorded *policy.Policy, imported bool) tried {
	base := policy.Default()
	if t.KeepConfig {
		base.Config = recorded.Config
	}
	if t.KeepRules {
		base.OperatorRules = recorded.OperatorRules
	}
	// A pause was the operator's act, and nothing was observed during it.
	base.Flags.Paused = recorded.Flags.Paused
	result := tried{policy: base.With(t.Files)}

	var asBefore policy.File
	for _, check := range observedChecks {
		differs := func(key string) bool { return recorded.Value(key) != result.policy.Value(key) }
		if !check.gathered(result.policy) || (!imported && !slices.ContainsFunc(check.keys, differs)) {
			continue
		}
		result.unjudged = append(result.unjudged, check)
		for _, key := range check.keys {
			asBefore.Settings = append(asBefore.Settings, policy.Setting{Key: key, Value: recorded.Value(key)})
		}
	}
	result.policy = result.policy.With(policy.Files{asBefore})
	return result
}
