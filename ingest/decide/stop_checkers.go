package decide

import (
	"slices"

	"github.com/harness/harness/schema"
)

// judgeChecker acts on what a checker found in the added lines.
func judgeChecker(name string) func(*Case) objection {
	return func(c *Case) objection {
		seen, unseen := c.changes(name)
		if seen == nil {
			return unseen
		}
		i := slices.IndexFunc(seen.Checks, func(check schema.CheckRun) bool { return check.Name == name })
		if i < 0 {
			return unchecked(name, schema.ReasonGitFailed)
		}
		if seen.Checks[i].Violations == 0 {
			return objection{}
		}
		o := objection{category: categoryQuality, count: seen.Checks[i].Violations}
		for _, f := range c.Event.Text.Violations {
			if f.Check == name {
				o.findings = append(o.findings, f)
			}
		}
		switch name {
		case schema.CheckComments:
			o.blocked = "added comments break the project's policy."
			o.tried = "read the comments in the added lines"
			o.need = c.commentPolicy()
		case schema.CheckDuplication:
			o.blocked = "added code repeats code that already exists."
			o.tried = "compared the added lines with the rest of the project"
			o.need = "Call the existing code, or move it to one place that both can use."
		default:
			o.category = categoryPolicy
			o.blocked = "added dependencies are not pinned and locked."
			o.tried = "compared the manifests and lockfiles with the start of the work"
			o.need = "Give each a version with an upper bound, and have the package manager update the lockfile; or remove it."
		}
		return o
	}
}

func (c *Case) commentPolicy() string {
	const declared = "Delete comments that say what the code does. One that must stay opens with why:, hazard: or invariant: " +
		"and has at most 4 lines; a doc comment must say more than the name does."
	switch c.Policy.Comments.Mode {
	case "strict":
		return "Add no comments. Directives for tools are exempt."
	case "resolvable":
		return declared + " Never refer to earlier code, this conversation, a pull request or its reviewers."
	}
	return declared
}

// changes returns what was seen of the worktree, or else the objection of a rail that cannot do without.
func (c *Case) changes(rail string) (*schema.Inspection, objection) {
	switch seen := c.Event.Facts.Inspection; {
	case seen == nil:
		return nil, unchecked(rail, "")
	case seen.Unseen != "":
		return nil, unchecked(rail, seen.Unseen)
	default:
		return seen, objection{}
	}
}

func unchecked(rail, reason string) objection {
	why := WhyNoVerdict(&schema.GateRun{Reason: reason})
	return objection{category: categoryConfig, unverified: "harness skipped the " + rail + " check: " + why + "."}
}
