package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections/guards"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// CheckRequest is a shell command to judge in the caller's directory.
type CheckRequest struct {
	Command string `json:"command"`
	// Env holds the NAME=VALUE pairs that a hook would pass on.
	Env []string `json:"env"`
}

// Checked is the verdict that a command would get.
type Checked struct {
	// Verdict is "pass", "ask" or "deny".
	Verdict string `json:"verdict"`
	Rule    string `json:"rule,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Shell is the command as the rules read it.
	Shell *shell.Script `json:"shell"`
}

// Pass is the Checked.Verdict of a command that no rule objects to.
const Pass = "pass"

// Check judges a command without running or recording it.
var Check = Action("check", func(ctx context.Context, call *Call, request CheckRequest) (Checked, error) {
	if strings.TrimSpace(request.Command) == "" {
		return Checked{}, Usagef("the command is empty")
	}
	outcome, e, err := call.Pipeline.Check(ctx, call.Dir, request.Command, (&wire.HookRequest{Env: request.Env}).Getenv)
	if err != nil {
		return Checked{}, err
	}
	checked := Checked{Verdict: Pass, Shell: e.Text.Shell}
	if d := outcome.Decision; d.Verdict.Refuses() {
		checked.Verdict = string(d.Verdict)
		checked.Rule = d.Rule
		checked.Reason = strings.TrimSuffix(outcome.Text, " rule="+d.Rule)
	}
	return checked, nil
}).ForAgents()

// Explanation is one decision, with what it was about.
type Explanation struct {
	// ID is the event's number, with its origin if that is another machine.
	ID       string          `json:"id"`
	Time     schema.Time     `json:"time"`
	Kind     schema.Kind     `json:"kind"`
	Provider schema.Provider `json:"provider"`
	Session  string          `json:"session"`
	Project  string          `json:"project,omitempty"`
	// Verdict is what was sent, and Wanted what the rule asked for if the client could not take that.
	Verdict schema.Verdict `json:"verdict"`
	Wanted  schema.Verdict `json:"wanted,omitempty"`
	Rule    string         `json:"rule,omitempty"`
	Mode    schema.Mode    `json:"mode"`
	// Summary says what the rule is for, and Switch names the config key that governs it.
	Summary string `json:"summary,omitempty"`
	Switch  string `json:"switch,omitempty"`
	Floor   bool   `json:"floor,omitempty"`
	// Action is the command, or the tool with its files, and Dir where it would have run.
	Action string `json:"action,omitempty"`
	Dir    string `json:"dir,omitempty"`
	// Sent is what the agent was told. It is not kept when it quotes Sources.
	Sent    string   `json:"sent,omitempty"`
	Sources []string `json:"sources,omitempty"`
	// Lifts is the refusal whose allowance let this action through.
	Lifts string `json:"lifts,omitempty"`
	// Allowable says that `harness allow` can let the action through.
	Allowable bool `json:"allowable"`
	// Exception is the entry in the policy that would spare such an action its question.
	Exception *decide.Exception `json:"exception,omitempty"`
	// Excepted says that a standing exception or an approved file did.
	Excepted bool `json:"excepted,omitempty"`
	// RecordOnly says that Wanted was not sent because harness only records.
	RecordOnly bool `json:"record_only,omitempty"`
	// TextMissing says that the event's text was erased, withheld or never kept.
	TextMissing bool `json:"text_missing,omitempty"`
}

// WhyRequest narrows the recent decisions.
type WhyRequest struct {
	Session string `json:"session,omitempty"`
	Rule    string `json:"rule,omitempty"`
	// Project is a project's name, remote or id, or "." for the caller's.
	Project string `json:"project,omitempty"`
	// All includes context that was only told.
	All   bool `json:"all,omitempty"`
	Limit int  `json:"limit"`
}

// Decisions lists decisions, the latest first.
type Decisions struct {
	Now       schema.Time   `json:"now"`
	Decisions []Explanation `json:"decisions"`
}

// Why lists the recent decisions that were more than no objection.
var Why = Query("why", func(ctx context.Context, r *Reading, request WhyRequest) (Decisions, error) {
	if request.Limit < 1 {
		return Decisions{}, Usagef("the limit must be at least 1")
	}
	var session sessions.Session
	if request.Session != "" {
		var err error
		if session, err = sessions.Find(r.Views, request.Session); err != nil {
			return Decisions{}, err
		}
	}
	ids, err := r.narrowTo(ctx, request.Project)
	if err != nil {
		return Decisions{}, err
	}
	list := Decisions{Now: r.Now, Decisions: []Explanation{}}
	for _, d := range guards.Decisions(r.Views) {
		routine := d.Routine && !request.All && request.Rule == ""
		otherRule := request.Rule != "" && !strings.HasPrefix(d.Rule+":", request.Rule+":")
		otherSession := session.ID != "" && d.Session != session.ID
		if routine || otherRule || otherSession || outside(ids, d.Project) {
			continue
		}
		e, err := r.Pipeline.Log().Get(ctx, d.Ref.Origin, d.Position)
		if err != nil {
			return Decisions{}, err
		}
		list.Decisions = append(list.Decisions, r.explain(e))
		if len(list.Decisions) == request.Limit {
			break
		}
	}
	// A rule of an earlier version is no mistake while it has decisions.
	id, _, _ := strings.Cut(request.Rule, ":")
	if id != "" && len(list.Decisions) == 0 && !slices.ContainsFunc(decide.Rules(), func(rule decide.Rule) bool { return rule.ID == id }) {
		return list, Usagef("there is no rule %q: `harness why --all` shows those that have decided, and docs/guard.md lists them all",
			request.Rule)
	}
	return list, nil
}).ForAgents()

// Explain explains the decision on the event with the given id.
var Explain = Query("why.one", func(ctx context.Context, r *Reading, id string) (Explanation, error) {
	e, err := r.decidedEvent(ctx, id)
	if err != nil {
		return Explanation{}, err
	}
	return r.explain(e), nil
}).ForAgents()

func (r *Reading) decidedEvent(ctx context.Context, id string) (*schema.Event, error) {
	ref, err := schema.ParseRef(id)
	if err != nil {
		return nil, Usagef("%v", err)
	}
	ref.Origin = cmp.Or(ref.Origin, r.Origin)
	position := ref.Seq
	found := ref.Seq <= r.Pipeline.Log().Head().Seq
	if ref.Origin != r.Origin {
		position, found = guards.Position(r.Views, ref)
	}
	if !found {
		return nil, fmt.Errorf("there is no decision %s: `harness why` lists the recent ones", id)
	}
	e, err := r.Pipeline.Log().Get(ctx, ref.Origin, position)
	if err == nil && e.Facts.Decision == nil {
		err = fmt.Errorf("nothing was decided at event %s, a %s: `harness why` lists the recent decisions", id, e.Kind)
	}
	return e, err
}

func (r *Reading) explain(e *schema.Event) Explanation {
	d := e.Facts.Decision
	short := func(ref string) string { return strings.TrimPrefix(ref, r.Origin+":") }
	x := Explanation{
		ID: short(e.Ref().String()), Time: e.Time, Kind: e.Kind, Provider: e.Provider, Session: e.Facts.SessionName,
		Project: projects.Name(r.Views, e.Project), Verdict: d.Verdict, Wanted: d.Wanted, Rule: d.Rule, Mode: d.Mode,
		Action: actionOf(e), Sent: e.Text.Sent, TextMissing: e.Missing != 0 || e.Facts.TextDropped,
		Allowable: e.Origin == r.Origin && d.Verdict.Refuses() && e.Kind.BeforeAction() && e.Facts.Guard != nil,
	}
	if lifted, ok := guards.Lifted(d); ok {
		x.Rule = lifted.Rule
		x.Lifts, x.Excepted = short(lifted.Value), lifted.Name == guards.ExceptedNote
	}
	x.RecordOnly = len(d.Noted(guards.RecordOnlyNote)) > 0
	if wasQuestion(d) {
		x.Exception = new(decide.SuggestException(e))
	}
	if e.Text.Site != nil {
		x.Dir = e.Text.Site.Dir
	}
	for _, source := range d.Sources {
		x.Sources = append(x.Sources, short(source.String()))
	}
	// An operator's rule is logged as operator-rule:NAME.
	id, _, _ := strings.Cut(x.Rule, ":")
	for _, rule := range decide.Rules() {
		if rule.ID == id {
			x.Summary, x.Switch, x.Floor = rule.Summary, rule.Switch, rule.Floor
		}
	}
	return x
}

func actionOf(e *schema.Event) string {
	tool := e.Facts.Tool
	if tool == nil || e.Text.Command != "" {
		return e.Text.Command
	}
	words := []string{cmp.Or(tool.Program, tool.Name)}
	for _, file := range tool.Files {
		words = append(words, file.Path)
	}
	if site := e.Text.Site; site != nil && len(tool.Files) < len(site.Targets) {
		words = words[:1]
		for _, target := range site.Targets {
			words = append(words, target.Path)
		}
	}
	if tool.Spawn != nil {
		words = append(words, tool.Spawn.Type, tool.Spawn.Model)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// IdleAllowlist reports whether the caller's policy enforces an allowlist of subagent models that names none.
var IdleAllowlist = Query("doctor.allowlist", func(ctx context.Context, r *Reading, _ None) (bool, error) {
	subagents := r.policyHere(ctx).Subagents
	for _, models := range subagents.AllowedModels {
		if len(models) > 0 {
			return false, nil
		}
	}
	return subagents.EnforceAllowlist, nil
})
