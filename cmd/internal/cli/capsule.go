package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/cmd/internal/capsule"
	"github.com/harness/harness/cmd/internal/show"
)

func (a *app) capsuleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "capsule", GroupID: groupContinue, Short: "Pass work to any agent on any machine, as a signed file",
		Example: "  harness capsule create --out work.json\n  harness capsule inspect work.json\n  codex \"$(harness capsule resume work.json)\"",
	}
	cmd.AddCommand(a.capsuleMakeCommand(true), a.capsuleMakeCommand(false), a.capsuleInspectCommand(),
		a.capsuleResumeCommand(), a.capsuleRotateCommand())
	return cmd
}

// capsulePlan is what `capsule preview` and `capsule create` report.
type capsulePlan struct {
	// Path and ID are empty when nothing was written.
	Path       string             `json:"path,omitempty"`
	ID         string             `json:"id,omitempty"`
	Key        string             `json:"key,omitempty"`
	Hash       string             `json:"content_hash"`
	Profile    capsule.Profile    `json:"profile"`
	Sufficient bool               `json:"sufficient"`
	Tokens     int                `json:"tokens"`
	Bytes      int                `json:"bytes"`
	Sections   []capsule.Section  `json:"sections"`
	Omitted    []capsule.Omission `json:"omitted"`
	Degraded   []capsule.Degraded `json:"degraded"`
	Redaction  capsule.Redaction  `json:"redaction"`
}

// capsuleMakeCommand is `create`, or `preview`, which is its dry run.
func (a *app) capsuleMakeCommand(preview bool) *cobra.Command {
	request := api.CapsuleRequest{Asked: a.askedAs("capsule"), DryRun: preview}
	request.Profile, request.Redact = capsule.Resume, capsule.Standard
	var since string
	cmd := &cobra.Command{
		Use: "preview", Short: "Show what a capsule would hold, and write nothing",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if request.Since, _, err = a.timeRange(since, ""); err != nil {
				return err
			}
			return a.makeCapsule(cmd, request)
		},
	}
	flags := cmd.Flags()
	addEnumFlag(cmd, &request.Profile, "profile", "the `PROFILE`, of 4, 8 or 12 sections (the last has all evidence)",
		capsule.Compact, capsule.Resume, capsule.Handoff)
	flags.StringVar(&request.Session, "session", "", "hold the work of the session with this `ID`, not the latest here")
	flags.StringVar(&since, "since", "", "leave out what was recorded before `TIME`")
	addEnumFlag(cmd, &request.Redact, "redact", "the `LEVEL` of masking (secrets and home paths, or prompts and arguments too)",
		capsule.Standard, capsule.Strict)
	if !preview {
		cmd.Use, cmd.Short = "create", "Write a signed capsule of the work in this worktree"
		flags.StringVarP(&request.Out, "out", "o", "", "write it to `FILE`, not into the harness home")
		flags.BoolVar(&request.Bind, "bind-machine", false, "let it be resumed on this machine only")
		flags.BoolVar(&request.DryRun, "dry-run", false, "write and sign nothing")
	}
	return cmd
}

func (a *app) makeCapsule(cmd *cobra.Command, request api.CapsuleRequest) (err error) {
	request.Version = currentVersion().Version
	request.UserHome, _ = a.userHome()
	if request.Out != "" {
		if request.Out, err = filepath.Abs(request.Out); err != nil {
			return fmt.Errorf("resolve --out: %w", err)
		}
		if err := capsule.CheckTarget(request.Out); err != nil {
			return err
		}
	}
	made, err := api.CapsuleCreate.Call(cmd.Context(), a.client, request)
	if err != nil {
		return err
	}
	c := made.Capsule
	plan := capsulePlan{
		Path: made.Path, Hash: c.Hash, Profile: c.Body.Profile, Sufficient: c.Body.Sufficient(),
		Tokens: made.Fragment.Tokens, Bytes: len(made.Data),
		Sections: c.Body.Sections, Omitted: c.Body.Omitted, Degraded: append([]capsule.Degraded{}, c.Body.Degraded...),
		Redaction: c.Body.Redaction,
	}
	if !request.DryRun {
		plan.ID, plan.Key = c.ID, c.Signature.Key
	}
	if request.Out != "" && !request.DryRun {
		if err := capsule.Write(request.Out, made.Data); err != nil {
			return err
		}
		plan.Path = request.Out
	}
	return present(a, plan, drawCapsulePlan)
}

func drawCapsulePlan(s *show.Screen, plan capsulePlan) {
	var rows [][]string
	for _, section := range plan.Sections {
		rows = append(rows, []string{section.Name, show.Count(section.Tokens), string(section.Confidence)})
	}
	for _, omitted := range plan.Omitted {
		rows = append(rows, []string{omitted.Name, "-", "omitted: " + omitted.Reason})
	}
	s.Table([]string{"SECTION", ">TOKENS", "CONFIDENCE"}, rows)
	s.Linef("")
	for _, source := range plan.Degraded {
		s.Linef("Could not read %s: %s. Next step: %s.", source.Source, source.Cause, source.NextStep)
	}
	hid := plan.Redaction
	s.Linef("Redaction (%s) hid %s, %s, %s and %s.", hid.Level, show.Plural(hid.Secrets, "secret"), show.Plural(hid.HomePaths, "home path"),
		show.Plural(hid.Arguments, "command line"), show.Plural(hid.Prompts, "passage"))
	s.Linef("About %s in a prompt; %s as a file.", show.Plural(plan.Tokens, "token"), show.Bytes(int64(plan.Bytes)))
	if plan.Sufficient {
		s.Linef("It is enough to resume from.")
	} else {
		s.Linef("It is not enough to resume from: it has no objective and no next action. Add one with `harness handoff set --goal TEXT`.")
	}
	if plan.Path != "" {
		s.Linef("Wrote %s\nAnother machine accepts it after: harness trust add %s", show.Line(plan.Path), plan.Key)
	}
}

// readCapsule reads a file, or for "latest" the newest that the home keeps for this project.
func (a *app) readCapsule(cmd *cobra.Command, name string) (file api.CapsuleFile, err error) {
	if name == "latest" {
		file.Path, err = api.CapsuleLatest.Call(cmd.Context(), a.client, api.None{})
	} else {
		file.Path, err = filepath.Abs(name)
	}
	if err == nil {
		file.Data, file.Fault = capsule.Read(file.Path)
	}
	return file, err
}

// refuseCapsule prints the fault, and nothing of the capsule.
func (a *app) refuseCapsule(opened api.OpenedCapsule) error {
	if a.json {
		if err := show.JSON(a.stdout, opened); err != nil {
			return err
		}
	}
	return &api.Error{Exit: api.ExitFailed, Code: string(opened.Code), Message: opened.Error()}
}

func (a *app) capsuleInspectCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use: "inspect FILE|latest", Short: "Say whether a capsule is valid, invalid, stale or partial", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := a.readCapsule(cmd, args[0])
			if err != nil {
				return err
			}
			var opened api.OpenedCapsule
			if !offline {
				opened, err = api.CapsuleOpen.Call(cmd.Context(), a.client, api.OpenRequest{Asked: a.askedAs("capsule"), CapsuleFile: file})
			}
			if offline || err != nil {
				return a.inspectOffline(file, err)
			}
			if opened.Fault != nil {
				return a.reportInvalid(opened)
			}
			opened.Fragment = nil
			return present(a, opened, drawInspection)
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "check only the signature, without the daemon")
	return cmd
}

func (a *app) reportInvalid(opened api.OpenedCapsule) error {
	if !a.json {
		fmt.Fprintln(a.stdout, api.CapsuleInvalid)
	}
	return a.refuseCapsule(opened)
}

// inspectOffline shows no content, since it cannot know whether the signer is trusted.
func (a *app) inspectOffline(file api.CapsuleFile, unreachable error) error {
	var found *capsule.Capsule
	if file.Fault == nil {
		found, file.Fault = capsule.Open(file.Data)
	}
	if file.Fault != nil {
		return a.reportInvalid(api.OpenedCapsule{Status: api.CapsuleInvalid, Fault: file.Fault})
	}
	type verdict struct {
		Status    string `json:"status"`
		Key       string `json:"key"`
		Unchecked string `json:"unchecked"`
	}
	unchecked := "Trust in that key, the evidence and drift were not checked"
	if unreachable != nil {
		unchecked += ": " + unreachable.Error()
	}
	return present(a, verdict{api.CapsulePartial, capsule.FormatKey(found.Keys()[0]), unchecked}, func(s *show.Screen, v verdict) {
		s.Linef("%s\nThe signature is sound, and by %s.\n%s.", v.Status, v.Key, v.Unchecked)
	})
}

func drawInspection(s *show.Screen, opened api.OpenedCapsule) {
	c := opened.Capsule
	s.Heading(opened.Status)
	rows := [][]string{
		{"Capsule", fmt.Sprintf("%s, profile %s, %s", c.ID, c.Body.Profile, show.Plural(len(c.Body.Sections), "section"))},
		{"Made", c.Created.String() + " in " + c.Body.Workspace.Name},
		{"Signed by", c.Signature.Key},
		{"Workspace", string(opened.Match)},
		{"Drift", opened.Drift.String()},
	}
	for _, reason := range opened.Stale {
		rows = append(rows, []string{"Stale", reason})
	}
	for _, source := range c.Body.Degraded {
		rows = append(rows, []string{"Degraded", source.Source + ": " + source.Cause})
	}
	for _, event := range opened.MissingEvidence {
		rows = append(rows, []string{"Not in this log", event})
	}
	s.Table(nil, rows)
}

func (a *app) capsuleResumeCommand() *cobra.Command {
	request := api.OpenRequest{Asked: a.askedAs("capsule"), Resume: true}
	cmd := &cobra.Command{
		Use: "resume FILE|latest", Short: "Verify a capsule and print it as Markdown for a prompt", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.CapsuleFile, err = a.readCapsule(cmd, args[0]); err != nil {
				return err
			}
			opened, err := api.CapsuleOpen.Call(cmd.Context(), a.client, request)
			if err != nil {
				return err
			}
			if opened.Capsule == nil {
				return a.refuseCapsule(opened)
			}
			if !request.RequireFresh || len(opened.Stale) == 0 {
				return present(a, opened, func(s *show.Screen, o api.OpenedCapsule) { s.Linef("%s", strings.TrimSpace(o.Markdown)) })
			}
			opened.Fragment, opened.Capsule = nil, nil
			return errors.Join(present(a, opened, func(*show.Screen, api.OpenedCapsule) {}), &api.Error{
				Exit: api.ExitStale, Code: "capsule-stale",
				Message: "the capsule is stale (" + strings.Join(opened.Stale, "; ") + "): make a new one, or resume it without --require-fresh",
			})
		},
	}
	cmd.Flags().BoolVar(&request.RequireFresh, "require-fresh", false, "exit 6 if the workspace has drifted past the limits in capsule.drift")
	cmd.Flags().BoolVar(&request.SkipVerify, "insecure-skip-verify", false, "load it although its signature or signer fails; this is logged")
	return cmd
}

func (a *app) capsuleRotateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rotate-key [FILE...]", Short: "Change this machine's signing key, and sign capsules anew", Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			files := make([]api.CapsuleFile, len(args))
			for i, name := range args {
				if files[i], err = a.readCapsule(cmd, name); err != nil {
					return err
				}
			}
			rotated, err := api.CapsuleRotateKey.Call(cmd.Context(), a.client, files)
			if err != nil {
				return err
			}
			for i, file := range rotated.Files {
				err = errors.Join(err, capsule.Write(file.Path, file.Data))
				rotated.Files[i].Data = nil
			}
			if err != nil {
				return fmt.Errorf("the key was changed, but a capsule keeps its old signature, which stays valid: %w", err)
			}
			return present(a, rotated, func(s *show.Screen, r api.RotatedKey) {
				s.Linef("The new key has the fingerprint %s, and the old one vouches for it. %s signed anew.",
					r.Fingerprint, show.Plural(len(r.Files), "capsule"))
			})
		},
	}
}
