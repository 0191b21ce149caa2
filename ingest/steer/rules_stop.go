package steer

import (
	"slices"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// stopRules are the rails that judge the end of a turn, in the order in which they may refuse it, and lessons.
var stopRules = slices.Concat(
	[]Rule{
		{
			ID: idleTurn, Switch: "intelligence.idleTurnGate", On: kinds(schema.Stop), Judge: idle,
			Summary: "Refuses a stop, once, when work is open and the turn called no tool and changed nothing.",
		},
		{
			ID: budgetContinue, Switch: "intelligence.budgetContinue", On: kinds(schema.Stop), Judge: keepGoing,
			Summary: "Refuses a stop with open work when attempts or context are running out.",
		},
	},
	railRules(),
	[]Rule{
		{
			ID: "stop-cap", On: kinds(schema.Stop), Judge: concludeStop,
			Summary: "Lets a turn go after `grind.maxLoops` refusals, and tells the operator of whatever is left unverified.",
		},
		{
			ID: "observe", Switch: "observe.enabled", On: kinds(schema.Stop), Judge: observeOnly,
			Summary: "Records what rails that are switched off would have found.",
		},
		{
			ID: "stop-advice", On: kinds(schema.PromptSubmit), Judge: passOnAdvice,
			Summary: "Tells the agent, at the next prompt, of the warnings at its last stop.",
		},
		{
			ID: "stop-rails", On: kinds(schema.SessionStart), Judge: announceRails,
			Summary: "Tells a new session what will be checked when it stops.",
		},
		{
			ID: "lessons", Switch: "intelligence.lessons.enabled", On: kinds(schema.SessionStart), Judge: openingLessons,
			Summary: "Shows a new session the best active lessons.",
		},
	},
)

// rails are the checks that a stop must pass, in order.
var rails = []rail{
	gateRail(schema.GateLint, "grind.enabled", "Refuses a stop while the lint command fails."),
	gateRail(schema.GateTest, "grind.enabled", "Refuses a stop while the test command fails."),
	{
		id: schema.CheckComments, key: "comments.enabled", judge: judgeChecker(schema.CheckComments), alsoOn: []schema.Kind{schema.SubagentStop, schema.ShellBefore},
		enabled: func(p *policy.Policy) bool { return p.Comments.Enabled && p.Comments.OnViolation != "off" },
		summary: "Refuses a stop, a push or a pull request that adds comments which the policy rules out.",
	},
	{
		id: schema.CheckSupplyChain, key: "supplyChain.enabled", judge: judgeChecker(schema.CheckSupplyChain), alsoOn: []schema.Kind{schema.SubagentStop},
		enabled: func(p *policy.Policy) bool { return p.SupplyChain.Enabled },
		summary: "Refuses a stop when an added dependency is unpinned or leaves its lockfile unchanged.",
	},
	{
		id: schema.CheckDuplication, key: "duplication.enabled", judge: judgeChecker(schema.CheckDuplication), alsoOn: []schema.Kind{schema.SubagentStop},
		enabled: func(p *policy.Policy) bool { return p.Duplication.Enabled },
		summary: "Refuses a stop when a run of added lines already exists elsewhere.",
	},
	gateRail(schema.GateDocs, "docs.command", "Warns, or refuses a stop, while the documentation check fails."),
	{
		id: schema.RailPlan, key: "planGate.enabled", judge: judgePlan,
		enabled: func(p *policy.Policy) bool { return p.PlanGate.Enabled },
		summary: "Refuses a stop when files outside the declared plan changed and no reason was given.",
	},
	{
		id: schema.RailEmptyDiff, key: "shipGate.emptyDiffAntiShip", judge: judgeEmptyDiff,
		enabled: func(p *policy.Policy) bool { return p.ShipGate.Enabled && p.ShipGate.EmptyDiffAntiShip },
		summary: "Refuses a ship claim when nothing changed.",
	},
	{
		id: schema.RailShip, key: "shipGate.enabled", judge: judgeShip, alsoOn: []schema.Kind{schema.ShellBefore},
		enabled: func(p *policy.Policy) bool { return p.ShipGate.Enabled },
		summary: "Refuses a ship claim, a push or a pull request that changes runtime files without fresh evidence.",
	},
	{
		id: operatorRule, key: "rules.enabled", judge: judgeOperatorRules,
		alsoOn:  []schema.Kind{schema.ShellBefore, schema.ToolBefore, schema.MCPBefore, schema.ReadBefore},
		enabled: func(p *policy.Policy) bool { return p.Rules.Enabled && len(p.OperatorRules) > 0 },
		summary: "Enforces the operator's own rules. A refusal's id is `operator-rule:NAME`.",
	},
}
