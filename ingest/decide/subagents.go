package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

func (c *Case) spawn() *schema.Spawn {
	if c.Event.Facts.Tool == nil {
		return nil
	}
	return c.Event.Facts.Tool.Spawn
}

func (c *Case) refuseSpawn(text string) Opinion {
	if c.Policy.Subagents.BlockMode == "ask" {
		return Opinion{Verdict: schema.Ask, Text: text}
	}
	return Opinion{Verdict: schema.Deny, Text: text}
}

func limitsSubagentModels(p *policy.Policy) bool {
	limits := &p.Subagents
	return limits.EnforceAllowlist || limits.RequireModel || len(limits.BlockedPatterns) > 0 || limits.MinEffort != ""
}

func subagentModel(c *Case) Opinion {
	if c.spawn() == nil {
		return Opinion{}
	}
	for _, spawn := range append([]schema.Spawn{*c.spawn()}, c.Event.Facts.Tool.Workflow...) {
		if opinion := c.judgeSpawn(spawn); opinion.Verdict != "" {
			return opinion
		}
	}
	return Opinion{}
}

func (c *Case) judgeSpawn(spawn schema.Spawn) Opinion {
	limits := &c.Policy.Subagents
	allowed := limits.AllowedModels.For(string(c.Event.Provider))
	route := " Choose another model, or do the work yourself."
	if len(allowed) > 0 {
		route = " Use one of: " + strings.Join(allowed, ", ") + "."
	}
	named := spawn.Model != "" && spawn.Model != "inherit"
	effort := slices.Index(efforts, strings.ToLower(spawn.Effort))
	switch {
	case !named && limits.RequireModel:
		return c.refuseSpawn("The policy requires a subagent to name its model." + route)
	case named && c.blockedModel(spawn.Model):
		return c.refuseSpawn("The policy blocks the model " + spawn.Model + " for subagents." + route)
	case named && limits.EnforceAllowlist && len(allowed) > 0 && !containsFold(allowed, spawn.Model):
		return c.refuseSpawn("The model " + spawn.Model + " is not allowed for subagents." + route)
	case effort >= 0 && effort < slices.Index(efforts, limits.MinEffort):
		return c.refuseSpawn("A subagent needs an effort of at least " + limits.MinEffort + ", and this one has " + spawn.Effort + ".")
	}
	return Opinion{}
}

func fastParent(c *Case) Opinion {
	if c.spawn() == nil {
		return Opinion{}
	}
	model := cmp.Or(c.Event.Facts.Model, guards.Model(c.Views, c.Event))
	if !c.blockedModel(model) {
		return Opinion{}
	}
	return c.refuseSpawn("This session runs on " + model + ", which the policy does not let start subagents. " +
		"Do the work yourself, or ask the operator to change the model.")
}

func (c *Case) blockedModel(model string) bool {
	return slices.ContainsFunc(c.Policy.Subagents.BlockedPatterns, func(pattern string) bool {
		return pattern != "" && strings.Contains(strings.ToLower(model), strings.ToLower(pattern))
	})
}

func readOnlySubagent(c *Case) Opinion {
	agent := c.Event.Facts.Agent
	if agent == nil || !c.usesTool(schema.ToolWrite) || !containsFold(c.Policy.Subagents.ReadOnlyTypes, agent.Type) {
		return Opinion{}
	}
	text := "A subagent of type " + agent.Type + " may only read. Report the change to your parent instead."
	return Opinion{Verdict: schema.Deny, Text: text}
}

func containsFold(list []string, name string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, name) })
}
