package observe

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/floor"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// action records the structure of a command and, before an action, the site that the floor judges it in.
func action(ctx context.Context, o *Observation) {
	e, tool := o.Event, o.Event.Facts.Tool
	if tool == nil {
		return
	}
	before := e.Kind.BeforeAction()
	var site *schema.Site
	var mask func(string) string
	if tool.Class == schema.ToolShell && e.Text.Command != "" {
		site = siteOf(o)
		e.Text.Shell = parseCommand(o, site)
		if named := namedSecretFiles(e.Text.Shell); len(named) > 0 {
			o.learnSecrets(ctx, named)
		}
		masked := o.Secrets.Stored(e.Text.Command)
		tool.CommandID = commandID(masked)
		// The structure of a command that is stored unmasked can give nothing more away.
		if masked != e.Text.Command {
			mask = o.Secrets.Within(e.Text.Command)
		}
	} else if before && o.hasEffects() {
		site = siteOf(o)
		site.Targets = o.withEffects(targetsOf(o))
		if command := o.equivalentCommand(); command != "" {
			e.Text.Shell, mask = shell.Parse(command, site.Place()), o.Secrets.Within(command)
		}
	}
	if before && site != nil {
		e.Text.Site = site
		if o.Live() {
			respell(site, e.Text.Shell)
			probeLinks(site, e.Text.Shell)
			probeStakes(o, site)
			o.sortShownFiles(ctx, site)
		}
	}
	if before && o.Live() {
		e.Facts.Guard = &schema.Guard{Action: actionID(o), Placeholder: writesPlaceholder(o), OpenShell: opensShell(o)}
	} else if e.Kind == schema.PermissionWait {
		// A prompt does not give the id of its call, so this is how the two are matched.
		e.Facts.Guard = &schema.Guard{Action: actionID(o)}
	}
	floor.Redact(e.Text.Shell, e.Text.Site, mask, func(path string) string { return o.Secrets.Mask(path, redact.Shaped, nil) })
	if e.Text.Command != "" && e.Text.Shell != nil {
		tool.Program = mainProgram(e.Text.Shell)
	}
}

// commandID is given masked text, since a plain hash would let a weak password be guessed from the facts.
func commandID(masked string) string {
	var spaced strings.Builder
	spaced.Grow(len(masked) + 1)
	for word := range strings.FieldsSeq(masked) {
		spaced.WriteString(word)
		spaced.WriteByte(' ')
	}
	return schema.ID("command", spaced.String())
}

// actionID leaves out what a file tool writes, which a model words anew when it retries.
func actionID(o *Observation) string {
	tool := o.Event.Facts.Tool
	switch {
	case tool.CommandID != "":
		return schema.ID("shell", o.Dir, tool.CommandID)
	case len(o.Paths) > 0:
		return schema.ID(append([]string{tool.Name}, o.Paths...)...)
	}
	return schema.ID(tool.Name, o.Dir, o.Secrets.Stored(o.Event.Text.Input))
}

func writesPlaceholder(o *Observation) bool {
	text := &o.Event.Text
	if text.Command != "" && text.Shell != nil {
		return o.Secrets.Issued(text.Command) && slices.ContainsFunc(text.Shell.Commands, floor.WritesText)
	}
	return o.Event.Facts.Tool.Class == schema.ToolWrite && o.Secrets.Issued(text.Input)
}

func mainProgram(script *shell.Script) string {
	for _, c := range script.Commands {
		if c.Program != "" && !shell.Listed("cd pushd popd set", c.Program) {
			return c.Program
		}
	}
	return ""
}

func siteOf(o *Observation) *schema.Site {
	site := &schema.Site{
		Dir: slashed(o.Dir), Project: slashed(o.Workspace.Root), Harness: slashed(o.Home),
		Home: slashed(cmp.Or(o.Env("HOME"), o.Env("USERPROFILE"))), Temp: slashed(cmp.Or(o.Env("TMPDIR"), o.Env("TEMP"))),
	}
	site.FoldsCase = o.Live() && (ignoresCase(site.Project) || ignoresCase(site.Home))
	if site.Home == "" {
		site.Home = homeAbove(site.Dir)
	}
	for _, name := range floor.WiringVariables() {
		if dir := slashed(o.Env(name)); dir != "" {
			site.Vars = append(site.Vars, shell.Var{Name: name, Value: dir})
		}
	}
	return site
}

// slashed gives an absolute path in the form that rules read, and nothing for any other.
func slashed(path string) string {
	if path = filepath.ToSlash(filepath.Clean(path)); shell.IsAbs(path) {
		return strings.ToValidUTF8(path, "\uFFFD")
	}
	return ""
}

// homeAbove finds the user's home from a directory in it, for history that records no environment.
func homeAbove(dir string) string {
	parts := strings.SplitN(dir, "/", 4)
	switch {
	case len(parts) >= 3 && (parts[1] == "home" || parts[1] == "Users"):
		return strings.Join(parts[:3], "/")
	case len(parts) >= 2 && parts[1] == "root":
		return "/root"
	}
	return ""
}

// targetsOf says what a file tool does with each path. Creating a file shows
// nothing of it, and neither does listing a directory; an edit shows the lines around it.
func targetsOf(o *Observation) []schema.Target {
	tool := o.Event.Facts.Tool
	name := strings.ToLower(tool.Name)
	var targets []schema.Target
	for _, path := range o.Paths {
		target := schema.Target{Path: slashed(path), Writes: tool.Class == schema.ToolWrite}
		switch tool.Class {
		case schema.ToolRead:
			target.Shows = true
		case schema.ToolSearch:
			target.Shows = strings.Contains(name, "grep") || strings.Contains(name, "content")
		case schema.ToolWrite:
			target.Shows = strings.Contains(name, "edit") || strings.Contains(name, "replace") ||
				strings.Contains(name, "patch") && o.Live() && stampOf(path) != stamp{}
		}
		targets = append(targets, target)
	}
	return targets
}

// result records what the rules need of a tool's whole output.
func result(_ context.Context, o *Observation) {
	e := o.Event
	if !o.Live() || !e.Kind.AfterAction() || e.Text.Output == "" {
		return
	}
	if untrusted := &o.Policy.UntrustedContent; untrusted.Enabled && untrusted.Mode == "enforce" && o.fromOutside() {
		// Masking comes first: half a secret would no longer be recognised.
		masked := o.Secrets.Stored(e.Text.Output)
		e.Text.Untrusted = strings.ToValidUTF8(masked[max(0, len(masked)-guards.UntrustedBytes):], "")
	}
}

// fromOutside reports whether the tool's result is content that somebody else wrote.
func (o *Observation) fromOutside() bool {
	settings := &o.Policy.UntrustedContent
	return floor.FromOutside(o.Event, settings.ExtraTools, settings.ExtraCommandPatterns)
}
