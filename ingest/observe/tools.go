package observe

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// parseCommand reads a shell tool's command in its own language.
func parseCommand(o *Observation, site *schema.Site) *shell.Script {
	if o.Effects.PowerShell {
		return shell.ParsePowerShell(o.Event.Text.Command, site.Place())
	}
	return shell.Parse(o.Event.Text.Command, site.Place())
}

// hasEffects reports whether a tool that is no shell names anything for the floor to judge.
func (o *Observation) hasEffects() bool {
	return len(o.Paths)+len(o.Effects.Targets) > 0 || o.equivalentCommand() != ""
}

// equivalentCommand is what a tool that is no shell runs or deletes, as a command. The same rules then judge both.
func (o *Observation) equivalentCommand() string {
	var lines []string
	for _, path := range o.Effects.Deleted {
		lines = append(lines, "rm -r -- "+shell.Quote(o.absolute(path)))
	}
	if o.Effects.DiscardsWorktree {
		lines = append(lines, "git worktree remove --force "+shell.Quote(slashed(o.Workspace.Root)))
	}
	return strings.TrimSpace(strings.Join(append(lines, o.Effects.Command), "\n"))
}

// withEffects corrects the targets that a tool's class gives by what the adapter knows of the call.
func (o *Observation) withEffects(targets []schema.Target) []schema.Target {
	deleted := map[string]bool{}
	for _, path := range o.Effects.Deleted {
		deleted[o.absolute(path)] = true
	}
	for i := range targets {
		targets[i].Shows = targets[i].Shows && !o.Effects.NamesOnly && !deleted[targets[i].Path]
	}
	for _, target := range o.Effects.Targets {
		if target.Path = o.absolute(target.Path); target.Path != "" {
			targets = append(targets, target)
		}
	}
	return targets
}

func (o *Observation) absolute(path string) string {
	return slashed(Absolute(path, o.Dir, o.Env("HOME")))
}

// idleOptions give a shell nothing to run.
const idleOptions = "- -i -l -s -f -x -il -li --login --noprofile --norc --posix -noprofile -nologo"

// opensShell reports whether a command leaves a shell reading whatever the model types next.
func opensShell(o *Observation) bool {
	text := &o.Event.Text
	// The structure does not record a here-document.
	if !o.Effects.OpenInput || text.Shell == nil || strings.Contains(text.Command, "<<") {
		return false
	}
	return slices.ContainsFunc(text.Shell.Commands, func(c shell.Command) bool {
		if !shell.Listed("sh bash zsh dash ksh fish pwsh powershell", c.Program) || !c.Input.IsZero() {
			return false
		}
		isInput := func(r shell.Redirect) bool { return r.Op == shell.Read }
		givesWork := func(arg shell.Word) bool { return !shell.Listed(idleOptions, strings.ToLower(arg.Text)) }
		return !slices.ContainsFunc(c.Redirects, isInput) && !slices.ContainsFunc(c.Args, givesWork)
	})
}
