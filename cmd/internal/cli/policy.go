package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/schema/policy"
)

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "policy", GroupID: groupSteer,
		Short: "Show, check and accept the policy",
		Long: "The policy is the defaults, then the machine's config.json and rules/, then the project's\n" +
			"under .harness/, then the flags that `harness mode`, `grind` and `pause` set.",
		Example: "  harness policy show --all\n  harness policy check\n  harness policy accept",
	}
	cmd.AddCommand(a.policyShowCommand(), a.policyCheckCommand(), a.policyAcceptCommand(), a.policySchemaCommand())
	return cmd
}

func (a *app) policyShowCommand() *cobra.Command {
	var request api.PolicyRequest
	var all bool
	cmd := &cobra.Command{
		Use: "show", Short: "Show the policy in force here, and where each part comes from",
		Example: "  harness policy show\n  harness policy show --all\n  harness policy show --session 3f2a",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(cmd, a, api.Policy, request, func(s *show.Screen, report api.PolicyReport) { drawPolicy(s, report, all) })
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the keys that have their default too")
	cmd.Flags().StringVar(&request.Session, "session", "", "show what the session with this `ID` is under")
	return cmd
}

func drawPolicy(s *show.Screen, report api.PolicyReport, all bool) {
	s.Heading("Policy " + show.ShortID(report.Fingerprint))
	var rows [][]string
	for _, setting := range report.Settings {
		if all || setting.From != "default" {
			rows = append(rows, []string{setting.Key, compactJSON(setting.Value), setting.From})
		}
	}
	if len(rows) > 0 {
		s.Table([]string{"=KEY", "VALUE", "FROM"}, rows)
	} else {
		s.Linef("Every key has its default. `harness policy show --all` lists them; `harness init` starts a project's policy.")
	}
	drawOperatorRules(s, report)
	if report.Paused {
		s.Linef("\nPaused: nothing is checked when an agent stops. `harness resume` ends that.")
	}
	if report.Trust == policy.Unaccepted {
		s.Linef("\nThis project's policy is not accepted, so it can only tighten the machine's. Read it, then run `harness policy accept`.")
	}
	if len(report.Withheld) > 0 {
		s.Linef("Not in force: %s", strings.Join(report.Withheld, ", "))
	}
	if len(report.Diverged) > 0 {
		s.Linef("\nChanged on disk since this session began: %s", strings.Join(report.Diverged, ", "))
	}
	if len(report.Problems) > 0 {
		s.Linef("\nProblems (a faulty config runs on its last good version, and a faulty rule is skipped):\n%v",
			policy.JoinProblems(report.Problems))
	}
}

func drawOperatorRules(s *show.Screen, report api.PolicyReport) {
	if len(report.Rules) == 0 {
		return
	}
	var rows [][]string
	for _, rule := range report.Rules {
		rows = append(rows, []string{rule.Name, rule.On.String(), proofList(rule), string(rule.Otherwise), string(rule.Layer)})
	}
	s.Linef("")
	s.Table([]string{"RULE", "ON", "REQUIRE", "OTHERWISE", "FROM"}, rows)
	if string(report.Setting("rules.enabled").Value) != "true" {
		s.Linef("These are not enforced until rules.enabled is true.")
	}
}

func proofList(rule policy.Rule) string {
	var proofs []string
	for _, proof := range rule.Require {
		proofs = append(proofs, proof.String())
	}
	return strings.Join(proofs, ", ")
}

// compactJSON undoes the escapes that the way through the socket gave to &, < and >.
func compactJSON(value []byte) string {
	return strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(string(value))
}

type policyCheck struct {
	OK       bool             `json:"ok"`
	Files    int              `json:"files"`
	Problems []policy.Problem `json:"problems"`
}

func (a *app) policyCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check [PATH...]", Short: "Check policy files without the daemon, and exit 1 on a fault",
		Long:    "A PATH is a config, a rule, or a directory that holds them. Without one, the machine's and this project's files are checked.",
		Example: "  harness policy check\n  harness policy check .harness/rules/review.md",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, paths []string) error {
			var files policy.Files
			if len(paths) == 0 {
				root := observe.NewWorkspaces("").Find(cmd.Context(), a.client.Dir, "").Root
				files = observe.NewPolicies(string(a.home), redact.New(nil)).Snapshot(root).Files
			}
			for _, path := range paths {
				read, err := observe.ReadPolicyAt(path, a.layerOf(path))
				if err != nil {
					return err
				}
				files = slices.Concat(files, read)
			}
			result := policyCheck{Files: len(files), Problems: append([]policy.Problem{}, files.Problems()...)}
			result.OK = len(result.Problems) == 0
			if err := present(a, result, drawPolicyCheck); err != nil || result.OK {
				return err
			}
			return errReported
		},
	}
}

func drawPolicyCheck(s *show.Screen, result policyCheck) {
	if result.OK {
		s.Linef("%s, no problems", show.Plural(result.Files, "policy file"))
	} else {
		s.Linef("%v", policy.JoinProblems(result.Problems))
	}
}

func (a *app) policySchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of config.json",
		Example: "  harness policy schema > .harness/config.schema.json",
		RunE: func(*cobra.Command, []string) error {
			text, err := policy.JSONSchema()
			if err == nil {
				_, err = a.stdout.Write(text)
			}
			return err
		},
	}
}
