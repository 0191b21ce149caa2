package steer

import (
	"github.com/harness/harness/ingest/steer/floor"
	"github.com/harness/harness/schema"
)

// actionRules are the floor, the always-on checks and the rails that judge an action.
var actionRules = []Rule{
	floorRule(floor.OutsideDestruction, "Denies deleting or wiping files outside the project and the temporary directory."),
	floorRule(floor.UnprovableDestruction, "Denies deleting or wiping a path that is not known until the command runs."),
	floorRule(floor.SecretAccess, "Denies printing a file of secrets, and calling a cloud metadata service."),
	floorRule(floor.HistoryRewrite, "Denies a forced `git push`."),
	floorRule(floor.MachineControl, "Denies shutting down or restarting the machine."),
	floorRule(floor.UnprovableExecution, "Denies running a download that was never saved."),
	floorRule(floor.PolicyWrite, "Denies changes to harness's home and policy, and the operator's own commands."),
	floorRule(floor.WiringTamper, "Denies changes to the files that register a client's hooks."),
	{
		ID: "policy-baseline-divergence", On: withinTurn, Judge: divergence,
		Summary: "Tells a session once that policy files changed under it, or refuses its actions until the change is accepted.",
	},
	{
		ID: "placeholder-write", On: schema.Kind.BeforeAction, Judge: placeholderWrite,
		Summary: "Denies writing a redaction placeholder into a file.",
	},
	{
		ID: "subagent-read-only", Switch: "subagents.readOnlyTypes", On: schema.Kind.BeforeAction, Judge: readOnlySubagent,
		Summary: "Denies write tools to a read-only type of subagent.",
	},
	{
		ID: "subagent-model", Switch: "subagents.enforceAllowlist", On: spawning, Judge: subagentModel,
		Summary: "Refuses a subagent whose model or effort the policy rules out.",
	},
	{
		ID: "subagent-parent-fast", Switch: "subagents.blockParentFast", On: spawning, Judge: fastParent,
		Summary: "Refuses subagents while their parent runs on a blocked model.",
	},
	{
		ID: "shell-stall", Switch: "shell.stallDetection", On: kinds(schema.ShellBefore), Judge: stall,
		Summary: "Denies a command that is repeated with nothing changed in between.",
	},
	{
		ID: "shell-catastrophic", Switch: "shell.catastrophicAsk", On: kinds(schema.ShellBefore), Judge: catastrophic,
		Summary: "Asks before a disk is erased or repartitioned.",
	},
	{
		ID: "untrusted-command", Switch: "untrustedContent.mode", On: kinds(schema.ShellBefore), Judge: untrustedCommand,
		Summary: "Asks before a command that stands word for word in content from outside.",
	},
	{
		ID: "paired-ask", Switch: "mode", On: kinds(schema.ShellBefore), Judge: pairedAsk,
		Summary: "In the paired posture, asks before a command overwrites, deletes, changes permissions or uses the network.",
	},
	{
		ID: editCollision, On: kinds(schema.ToolBefore), Judge: collision,
		Summary: "Asks before a write to a file that another live session has just written.",
	},
	{
		ID: "edit-overwritten", On: withinTurn, Judge: overwritten,
		Summary: "Tells a session that another wrote to a file that it had claimed.",
	},
	{
		ID: "secret-output", Switch: "secrets.redactOutput", On: schema.Kind.AfterAction, Judge: secretOutput,
		Summary: "Masks secrets in a tool's result before the model sees it.",
	},
	{
		ID: "untrusted-content", Switch: "untrustedContent.enabled", On: schema.Kind.AfterAction, Judge: untrustedContent,
		Summary: "Says once a turn that content from outside is data.",
	},
	{
		ID: "posture", On: kinds(schema.SessionStart), Judge: posture,
		Summary: "Tells a new session its posture and the policy's extra lines.",
	},
	{
		ID: "project-trust", On: kinds(schema.SessionStart), Judge: projectTrust,
		Summary: "Says at session start that a project's policy is not accepted, or that a policy file is faulty.",
	},
}

// floorRule makes the row of one of the floor's rules, which are judged together.
func floorRule(id, summary string) Rule {
	return Rule{ID: id, Summary: summary, Floor: true, On: schema.Kind.BeforeAction, Judge: func(c *Case) Opinion {
		if c.ruling == nil {
			c.ruling = new(floor.Judge(c.Event.Text.Shell, c.Event.Text.Site))
		}
		if c.ruling.Rule != id {
			return Opinion{}
		}
		return Opinion{Verdict: c.ruling.Verdict, Text: c.ruling.Evidence + " " + c.ruling.Route}
	}}
}

// withinTurn holds for the events at which an agent can be told something without prolonging its turn.
func withinTurn(kind schema.Kind) bool {
	return kind == schema.SessionStart || kind == schema.PromptSubmit || kind.BeforeAction() || kind.AfterAction()
}

func spawning(kind schema.Kind) bool {
	return kind == schema.ToolBefore || kind == schema.SubagentStart
}

func (c *Case) usesTool(class schema.ToolClass) bool {
	return c.Event.Facts.Tool != nil && c.Event.Facts.Tool.Class == class
}
