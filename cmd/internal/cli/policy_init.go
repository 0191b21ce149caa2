package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/gate"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/schema/policy"
)

func (a *app) initCommand() *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use: "init", GroupID: groupStart,
		Short: "Give this project a policy that runs its lint and tests when an agent stops",
		Long: "Writes .harness/config.json with the lint and test commands that it detects, and accepts it.\n" +
			"A config that is already there is left as it is, and accepted. On a terminal it asks first.",
		Example: "  harness init\n  harness init --dry-run",
		RunE: func(cmd *cobra.Command, _ []string) error {
			root := observe.NewWorkspaces("").Find(cmd.Context(), a.client.Dir, "").Root
			path := filepath.Join(root, policy.Dir, policy.ConfigName)
			if root == "" || a.layerOf(filepath.Dir(path)) == policy.Machine {
				return errors.New("this directory is no project: run `harness init` inside one")
			}
			config, err := proposeConfig(root)
			if err != nil {
				return err
			}
			if dryRun {
				_, err := a.stdout.Write(config)
				return err
			}
			if err := a.needOperator(true); err != nil {
				return err
			}
			return a.initProject(cmd.Context(), path, config, !yes && show.IsTerminal(a.stdin))
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the config that would be written, and change nothing")
	return cmd
}

func (a *app) initProject(ctx context.Context, path string, config []byte, confirm bool) error {
	paths := []string{projectPolicyPath}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return a.acceptPolicy(ctx, paths, confirm)
	}
	if confirm {
		// Rules may be there without a config, and are accepted with it.
		rules, _ := observe.ReadPolicyAt(filepath.Dir(path), policy.Project)
		proposed := policy.NewFiles(append(rules, policy.ParseConfig(policy.Project, config))...)
		if err := a.confirmPolicy(ctx, proposed, nil, "Write and accept this policy?"); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("write the project's config: %w", err)
	}
	if err := os.WriteFile(path, config, 0o644); err != nil {
		return fmt.Errorf("write the project's config: %w", err)
	}
	if err := a.acceptPolicy(ctx, paths, false); err != nil || a.json {
		return err
	}
	if !policy.NewFiles(policy.ParseConfig(policy.Machine, config)).Resolve(nil, policy.Flags{}).Grind.Enabled {
		fmt.Fprintln(a.stdout, "No lint or test command was detected. "+
			"Set grind.testCommand and grind.enabled in .harness/config.json, then run `harness policy accept`.")
		return nil
	}
	fmt.Fprintln(a.stdout, "Commit .harness/config.json to share it. `harness gate` runs its commands now.")
	return nil
}

// proposeConfig writes plain JSON, each command on one line.
func proposeConfig(root string) ([]byte, error) {
	lint, test := gate.Detect(root)
	lintJSON, lintErr := json.Marshal(append([]string{}, lint...))
	testJSON, testErr := json.Marshal(append([]string{}, test...))
	return fmt.Appendf(nil, `{
  "version": %d,
  "grind": {
    "enabled": %t,
    "lintCommand": %s,
    "testCommand": %s
  }
}
`, policy.Version, len(lint)+len(test) > 0, compactJSON(lintJSON), compactJSON(testJSON)), errors.Join(lintErr, testErr)
}
