package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/schema/policy"
)

// projectPolicyPath names every policy file of a project.
const projectPolicyPath = policy.Dir + "/"

func (a *app) policyAcceptCommand() *cobra.Command {
	var all, yes bool
	cmd := &cobra.Command{
		Use: "accept [PATH]", Short: "Trust policy files as they are now, and move running sessions to them",
		Long: "Until you accept a project's policy, it can only tighten the machine's and its commands do not run.\n" +
			"A running session stays under the files it began with until you accept a change to them.\n\n" +
			"PATH is one policy file or a project. Without it, the machine's and this project's files are accepted.",
		Example: "  harness policy accept --all\n  harness policy accept .harness/rules/review.md\n  harness policy accept --yes ~/src/shop",
		Args:    atMost(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var paths []string
			if len(args) > 0 && all {
				return api.Usagef("give a PATH or --all, not both")
			} else if len(args) > 0 {
				if paths, err = a.selectPolicyFiles(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			if err := a.needOperator(yes); err != nil {
				return err
			}
			return a.acceptPolicy(cmd.Context(), paths, !yes)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "accept the machine's files and this project's")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead without a terminal, outside an agent's session")
	return cmd
}

// selectPolicyFiles turns a path into the form that the log has, and moves the client to its project.
// The file may be gone, since a deletion is accepted too.
func (a *app) selectPolicyFiles(ctx context.Context, given string) ([]string, error) {
	// Messages call the home ~/.harness wherever it is.
	if name, inHome := strings.CutPrefix(given, "~/"+projectPolicyPath); inHome {
		given = a.home.Path(name)
	}
	path, err := filepath.Abs(given)
	if err != nil {
		return nil, fmt.Errorf("resolve %s: %w", given, err)
	}
	layer, dir := a.layerOf(path), string(a.home)
	if layer == policy.Project {
		project, _, inside := strings.Cut(filepath.ToSlash(path)+"/", "/"+projectPolicyPath)
		if info, err := os.Stat(project); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is neither a policy file nor a project", given)
		}
		a.client.Dir = observe.NewWorkspaces("").Find(ctx, project, "").Root
		dir = filepath.Join(a.client.Dir, policy.Dir)
		if !inside {
			path = dir
		}
	}
	name, _ := relativeTo(dir, path)
	switch rule, isRule := policy.RuleName(name); {
	case name == ".":
		name = ""
	case name == policy.RulesDir:
		name += "/"
	case isRule && strings.HasPrefix(name, policy.RulesDir+"/"):
		name = rule + ".md"
	case name != policy.ConfigName:
		return nil, fmt.Errorf("%s is not a policy file: those are %s and %s/*.md in %s", given, policy.ConfigName, policy.RulesDir, dir)
	}
	return []string{policy.File{Layer: layer, Name: name}.Path()}, nil
}

func (a *app) layerOf(path string) policy.Layer {
	if _, inHome := relativeTo(string(a.home), path); inHome {
		return policy.Machine
	}
	return policy.Project
}

// relativeTo sees through links in the directories above path, but not in path itself, which may point anywhere.
func relativeTo(dir, path string) (name string, inside bool) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	name, inside = (&observe.Workspace{Root: dir}).Relative(path)
	if inside {
		return name, true
	}
	resolved := filepath.Join(observe.RealPath(filepath.Dir(path)), filepath.Base(path))
	return (&observe.Workspace{Root: observe.RealPath(dir)}).Relative(resolved)
}

// acceptPolicy shows the files and accepts exactly what it showed.
func (a *app) acceptPolicy(ctx context.Context, paths []string, confirm bool) error {
	before, err := api.Policy.Call(ctx, a.client, api.PolicyRequest{})
	if err != nil {
		return err
	}
	chosen := before.Files.Where(func(f policy.File) bool { return f.Among(paths) })
	if confirm {
		if err := a.confirmPolicy(ctx, chosen, before.Withheld, "Accept this policy?"); err != nil {
			return err
		}
	}
	after, err := api.AcceptPolicy.Call(ctx, a.client, api.AcceptRequest{FilesHash: before.FilesHash, Paths: paths})
	if err != nil {
		return err
	}
	return present(a, after, func(s *show.Screen, after api.PolicyReport) {
		if !confirm {
			drawPolicyFiles(s, chosen, nil)
		}
		s.Linef("Accepted %s. Running sessions follow from their next event.", show.Plural(len(chosen), "file"))
		if len(after.Withheld) > 0 {
			s.Linef("Still not in force: %s", strings.Join(after.Withheld, ", "))
		}
	})
}

// drawPolicyFiles never cuts a line, since the end of a command is where a surprise would be.
func drawPolicyFiles(s *show.Screen, files policy.Files, withheld []string) {
	for _, f := range files {
		s.Heading(f.Path())
		remark := func(name string) string {
			if f.Layer == policy.Project && slices.Contains(withheld, name) {
				return "  (needs acceptance)"
			}
			return ""
		}
		for _, setting := range f.Settings {
			verb, value := "=", setting.Value
			if setting.IsCommand() {
				verb = "runs"
				value = cmp.Or(commandText(value), "nothing")
			}
			s.Linef("  %s %s %s%s", setting.Key, verb, value, remark(setting.Key))
		}
		if f.Rule != nil && f.Disabled {
			s.Linef("  switched off%s", remark(f.Name))
		} else if f.Rule != nil {
			s.Linef("  on %s, require %s, otherwise %s%s", f.Rule.On, proofList(*f.Rule), f.Rule.Otherwise, remark(f.Name))
		}
		for _, problem := range f.Problems {
			s.Linef("  %v", problem)
		}
	}
}

// commandText is a command's setting as JSON, or empty if that names no command.
func commandText(value string) string {
	if value == "null" || value == "[]" {
		return ""
	}
	return value
}

// confirmPolicy shows the files on stderr, and asks.
func (a *app) confirmPolicy(ctx context.Context, files policy.Files, withheld []string, question string) error {
	screen := a.screen(a.stderr)
	drawPolicyFiles(screen, files, withheld)
	if len(files) == 0 {
		screen.Linef("There are no policy files, so the defaults apply.")
	}
	if err := screen.Flush(); err != nil {
		return err
	}
	return a.askConsent(ctx, question)
}
