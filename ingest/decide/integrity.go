package decide

import (
	"strconv"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

func divergence(c *Case) Opinion {
	diverged := policies.Diverged(c.Views, c.Event)
	if len(diverged.Paths) == 0 {
		return Opinion{}
	}
	changed := "harness: policy files changed after this session began: " + someOf(diverged.Paths) + "."
	note := changed + " Review them, then run `harness policy accept --all`." + problemLines(diverged.Problems)
	if c.Policy.Policy.OnDivergence == "deny" && c.Event.Kind.BeforeAction() && !c.onlyReads() {
		return Opinion{
			Verdict: schema.Deny, Note: note,
			Text: changed + " Actions are refused until the operator accepts the change. You can still read files; tell the operator.",
		}
	}
	if diverged.Told {
		return Opinion{}
	}
	return Opinion{
		Verdict: schema.Context, Note: note,
		Text:  changed + " The session stays under the policy it began with until the operator accepts the change.",
		Notes: []schema.Note{{Rule: "policy-baseline-divergence", Name: policies.ToldNote, Value: c.Event.Facts.Policy}},
	}
}

// onlyReads includes the shell, which is the only way that some clients read a file.
func (c *Case) onlyReads() bool {
	return c.usesTool(schema.ToolRead) || c.usesTool(schema.ToolSearch) || c.usesTool(schema.ToolPlan) ||
		floor.OnlyReads(c.Event.Text.Shell)
}

func projectTrust(c *Case) Opinion {
	var text, note string
	if c.Policy.Trust == policy.Unaccepted {
		text = "harness: the operator has not accepted this project's policy, " +
			"so it can only tighten the machine's, and its commands do not run."
		if len(c.Policy.Withheld) > 0 {
			text += " Not in force: " + someOf(c.Policy.Withheld) + "."
		}
		note = "harness: this project's policy is not accepted. Review .harness/, then run `harness policy accept --all`."
	}
	if len(c.Policy.Problems) > 0 {
		faults := "\nharness: a policy file has faults, and its last good version stays in force." + problemLines(c.Policy.Problems)
		text, note = text+faults, note+faults
	}
	if text == "" {
		return Opinion{}
	}
	return Opinion{Verdict: schema.Context, Text: strings.TrimSpace(text), Note: note}
}

const mostNamed = 5

func problemLines(problems []policy.Problem) (lines string) {
	for _, problem := range problems[:min(len(problems), mostNamed)] {
		lines += "\n" + problem.Error()
	}
	return lines
}

// someOf lists the first few names and counts the rest.
func someOf(names []string) string {
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:mostNamed], ", ") + " and " + strconv.Itoa(len(names)-mostNamed) + " more"
}
