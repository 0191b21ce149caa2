package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections/policies"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// PolicyRequest asks for the policy of a session, or else of one that would start in the caller's directory.
type PolicyRequest struct {
	Session string `json:"session,omitempty"`
}

// PolicyReport is a policy, and where it comes from.
type PolicyReport struct {
	// Root is the caller's worktree; empty for a session's policy.
	Root string `json:"root,omitempty"`
	// Fingerprint identifies what is enforced, and FilesHash the files on disk.
	Fingerprint string `json:"fingerprint"`
	FilesHash   string `json:"files_hash"`
	// Config is the effective config.json.
	Config   json.RawMessage  `json:"config"`
	Settings []PolicySetting  `json:"settings"`
	Rules    []policy.Rule    `json:"rules"`
	Paused   bool             `json:"paused"`
	Trust    policy.Trust     `json:"trust"`
	Withheld []string         `json:"withheld"`
	Problems []policy.Problem `json:"problems"`
	Files    policy.Files     `json:"files"`
	// Diverged are the files that have changed on disk since the session's baseline.
	Diverged []string `json:"diverged,omitempty"`
}

// PolicySetting is one key's value, and the layer that gave it: default, machine, project or flag.
type PolicySetting struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	From  string          `json:"from"`
}

// Setting returns the setting with a dotted key.
func (r PolicyReport) Setting(key string) PolicySetting {
	if i := slices.IndexFunc(r.Settings, func(s PolicySetting) bool { return s.Key == key }); i >= 0 {
		return r.Settings[i]
	}
	return PolicySetting{}
}

// Policy says what is in force.
var Policy = Action("policy", func(ctx context.Context, call *Call, request PolicyRequest) (report PolicyReport, err error) {
	if request.Session == "" {
		return call.policyHereNow(ctx)
	}
	err = call.Read(ctx, func(r *Reading) error {
		report, err = r.sessionPolicy(request.Session)
		return err
	})
	return report, err
}).ForAgents()

func (c *Call) policyHereNow(ctx context.Context) (report PolicyReport, err error) {
	ws := c.Workspace(ctx)
	if err := c.Pipeline.NoticePolicy(ctx, ws); err != nil {
		// The policy can be shown even while nothing can be logged.
		slog.Error("the policy could not be logged", "cause", err)
	}
	// Hashing first means that a change in between makes an acceptance fail, not cover what was never shown.
	hash := c.Pipeline.PolicyFiles(ws).Hash
	err = c.Read(ctx, func(r *Reading) error {
		report, err = describePolicy(c.Pipeline.Policy(r.Views, ws, ""))
		return err
	})
	report.Root, report.FilesHash = ws.Root, hash
	return report, err
}

func (r *Reading) sessionPolicy(name string) (PolicyReport, error) {
	session, err := r.ownSession(name)
	if err != nil {
		return PolicyReport{}, err
	}
	if under, _ := policies.History(r.Views, r.Origin, session.ID); len(under) == 0 {
		return PolicyReport{}, fmt.Errorf("session %s was under no policy: none of its hooks reached the daemon", session.Name)
	}
	e := &schema.Event{Header: schema.Header{Origin: r.Origin, Project: session.Project, Worktree: session.Worktree, Session: session.ID}}
	report, err := describePolicy(policies.For(r.Views, e), policies.FilesFor(r.Views, e))
	if worktree, known := projects.GetWorktree(r.Views, session.Worktree); known && r.At.IsNow() {
		now := r.Pipeline.PolicyFiles(&observe.Workspace{Root: worktree.Root})
		report.FilesHash, report.Diverged = now.Hash, now.Files.Changed(report.Files)
	}
	return report, err
}

// ownSession finds a session that this machine recorded.
func (r *Reading) ownSession(name string) (sessions.Session, error) {
	session, err := sessions.Find(r.Views, name)
	if err != nil {
		return session, err
	}
	own, recorded := sessions.Get(r.Views, r.Origin, session.ID)
	if !recorded {
		return own, fmt.Errorf("session %s was recorded by origin %s: ask on that machine", session.Name, session.Origin)
	}
	return own, nil
}

func describePolicy(p *policy.Policy, files policy.Files) (PolicyReport, error) {
	config, err := json.Marshal(p.Config)
	report := PolicyReport{
		Fingerprint: p.Fingerprint(), Config: config, Paused: p.Flags.Paused, Trust: p.Trust,
		Rules: append([]policy.Rule{}, p.OperatorRules...), Withheld: append([]string{}, p.Withheld...),
		Problems: append([]policy.Problem{}, p.Problems...), Files: append(policy.Files{}, files...),
	}
	for _, setting := range p.Settings() {
		report.Settings = append(report.Settings, PolicySetting{setting.Key, json.RawMessage(setting.Value), layerOf(p, files, setting.Key)})
	}
	return report, err
}

func layerOf(p *policy.Policy, files policy.Files, key string) string {
	if (key == "mode" && p.Flags.Mode != "") || (key == "grind.enabled" && p.Flags.Grind != nil) {
		return "flag"
	}
	for _, f := range slices.Backward(files) {
		sets := slices.ContainsFunc(f.Settings, func(s policy.Setting) bool { return s.Key == key })
		if sets && (f.Layer == policy.Machine || !slices.Contains(p.Withheld, key)) {
			return string(f.Layer)
		}
	}
	return "default"
}

// AcceptRequest accepts the policy files of the caller's worktree and of the machine.
type AcceptRequest struct {
	// FilesHash is that of the PolicyReport which the operator saw.
	FilesHash string `json:"files_hash"`
	// Paths narrow it to some of the files, as policy.File.Among reads them.
	Paths []string `json:"paths,omitempty"`
}

// AcceptPolicy trusts a project's files, and moves running sessions to them.
var AcceptPolicy = Action("policy.accept", func(ctx context.Context, call *Call, request AcceptRequest) (PolicyReport, error) {
	call.Refresh(ctx)
	ws := call.Workspace(ctx)
	snapshot := call.Pipeline.PolicyFiles(ws)
	if snapshot.Hash != request.FilesHash {
		return PolicyReport{}, errors.New("the policy files changed just now, so nothing was accepted: run the command again")
	}
	faulty := snapshot.Files.Where(func(f policy.File) bool { return f.Name == policy.ConfigName && f.Among(request.Paths) })
	if err := policy.JoinProblems(faulty.Problems()); err != nil {
		return PolicyReport{}, fmt.Errorf("nothing was accepted; mend this first:\n%w", err)
	}
	if err := call.Pipeline.AcceptPolicy(ctx, ws, snapshot, request.Paths); err != nil {
		return PolicyReport{}, err
	}
	return call.policyHereNow(ctx)
})

// FlagRequest sets or clears one of the operator's flags.
type FlagRequest struct {
	schema.PolicyFlag
	// Global makes it hold for every project that has no such flag of its own.
	Global bool `json:"global,omitempty"`
}

// SetFlag changes the posture, grind or pause. Running sessions follow at once.
var SetFlag = Action("policy.flag", func(ctx context.Context, call *Call, request FlagRequest) (PolicyReport, error) {
	values := []string{"", schema.FlagOn, schema.FlagOff}
	if request.Name == schema.FlagMode {
		values = []string{"", string(policy.Paired), string(policy.Solo), string(policy.Focus)}
	}
	names := []string{schema.FlagMode, schema.FlagGrind, schema.FlagPause}
	if !slices.Contains(names, request.Name) || !slices.Contains(values, request.Value) {
		return PolicyReport{}, Usagef("%q is not a value of the flag %q", request.Value, request.Name)
	}
	call.Refresh(ctx)
	ws := call.Workspace(ctx)
	if request.Global {
		ws = nil
	} else if ws.Project == "" {
		return PolicyReport{}, errors.New("the working directory is gone: go to a project, or pass --global")
	}
	e := &schema.Event{Header: schema.Header{Kind: schema.PolicyFlagged, Source: schema.SourceOperator}}
	e.Facts.PolicyFlag = &request.PolicyFlag
	if _, err := call.Pipeline.Append(ctx, ws, e, nil); err != nil {
		return PolicyReport{}, err
	}
	return call.policyHereNow(ctx)
})
