package stagnation

import (
	"slices"

	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/schema"
)

// The thresholds of the three kinds.
const (
	repeatFailures  = 3
	churnReturns    = 2
	noProgressCalls = 40
)

// movedOnCalls is how many calls a session makes without repeating itself before it is no longer stuck.
const movedOnCalls = 20

// What a session's record remembers.
const (
	maxCommands  = 16
	maxFiles     = 24
	maxContents  = 8
	commandChars = 160
)

// progress is what is remembered of one session. Its methods replace slices
// and never change them, so that a rule can try an event on a copy.
type progress struct {
	// Hooked says that hooks report the session, so its stream would count twice.
	Hooked   bool
	Head     string
	Commands []failing
	Files    []history
	// Stalled is the check that failed in this turn, with the calls made since a file last changed.
	Stalled  failing
	Findings []Finding
	// Calls counts the session's finished tool calls.
	Calls int
}

// failing is a command whose last run failed.
type failing struct {
	// ID is that of the checks that failed, however they were piped. Without any it is Line, the ID of the latest command line.
	ID, Line             string
	Program, Fingerprint string
	Command              schema.Quote
	Count                int
	// Checks are those in it that failed, and have not been seen to pass since.
	Checks []schema.Check
	Output outline
	// Outdated says that files have changed since.
	Outdated bool
}

// success is what a finished command showed to work, or no longer to fail.
type success struct {
	// commandID is empty unless the whole command line is known to have succeeded.
	commandID string
	checks    []schema.Check
	// unsettled are the checks that ran to their end and showed neither a pass nor a failure, and line is the ID of their command line.
	unsettled []schema.Check
	line      string
}

func successOf(e *schema.Event) (s success) {
	whole := e.Kind == schema.ShellAfter && e.Facts.Tool != nil
	for _, ran := range e.Checks() {
		if ran.Result == schema.CheckPass && !ran.Stashed {
			s.checks = append(s.checks, ran)
		} else {
			whole = false
		}
	}
	if whole {
		s.commandID = e.Facts.Tool.CommandID
	}
	// A search that finds no error exits 1. Any higher code may be that of a run that was cut short.
	if tool := e.Facts.Tool; tool != nil && tool.Exit != nil && (*tool.Exit == 0 || *tool.Exit == 1) {
		failed := checksThat(e, schema.CheckFail)
		s.line = tool.CommandID
		s.unsettled, _ = without(checksThat(e, schema.CheckUnknown), func(c schema.Check) bool { return slices.ContainsFunc(failed, c.Covers) })
	}
	return s
}

func checksThat(e *schema.Event, result schema.CheckResult) []schema.Check {
	checks, _ := without(e.Checks(), func(c schema.Check) bool { return c.Result != result || c.Stashed })
	return checks
}

func (s success) isNews() bool { return s.commandID != "" || len(s.checks)+len(s.unsettled) > 0 }

// after returns what is left of a failure, and reports whether nothing is.
func (f failing) after(s success) (left failing, mended bool) {
	had, answers := len(f.Checks), s.checks
	// Another pipe may only have hidden the failure, unless something was done about it.
	if f.Outdated || f.Line == s.line {
		answers = slices.Concat(s.checks, s.unsettled)
	}
	f.Checks, _ = without(f.Checks, func(failed schema.Check) bool {
		return slices.ContainsFunc(answers, func(ran schema.Check) bool { return ran.Covers(failed) })
	})
	return f, (f.Line != "" && f.Line == s.commandID) || (had > 0 && len(f.Checks) == 0)
}

// history is the contents that a file has had, the present one last.
type history struct {
	Path     string
	Contents []string
	Returns  int
}

// without returns a copy of list that lacks what matches, and the last match.
func without[T any](list []T, matches func(T) bool) (rest []T, match T) {
	for _, item := range list {
		if matches(item) {
			match = item
		} else {
			rest = append(rest, item)
		}
	}
	return rest, match
}

func latest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func (p *progress) step(e *schema.Event) {
	if e.Source == schema.SourceHook && !p.Hooked {
		*p = progress{Hooked: true}
	}
	if git := e.Facts.Git; git != nil && git.Head != p.Head {
		p.Head = git.Head
		p.moved()
	}
	var effect schema.Effect
	if e.Facts.Effect != nil {
		effect = *e.Facts.Effect
	}
	switch tool := e.Facts.Tool; {
	case e.Kind == schema.PromptSubmit && e.Facts.Agent == nil:
		p.Stalled = failing{}
		p.clear(NoProgress, "")
		if sessions.OperatorPrompt(e) {
			p.lapse(0)
		}
	case tool == nil:
	case e.Kind.BeforeAction():
		for i, was := range effect.Was[:min(len(effect.Was), len(tool.Files))] {
			p.found(tool.Files[i].Path, was)
		}
	case e.Kind == schema.EditAfter:
		p.count()
		p.moved()
		for _, file := range tool.Files {
			p.edited(e, file)
		}
	case e.Kind.AfterAction():
		p.called(e, &effect)
	}
}

// moved notes that a file has changed.
func (p *progress) moved() {
	p.Stalled.Count, p.Stalled.Outdated = 0, true
	p.Commands = slices.Clone(p.Commands)
	for i := range p.Commands {
		p.Commands[i].Outdated = true
	}
	p.clear(NoProgress, "")
}

func (p *progress) called(e *schema.Event, effect *schema.Effect) {
	p.count()
	if p.Stalled.ID != "" && e.Facts.Agent == nil {
		p.Stalled.Count++
	}
	if effect.Wrote {
		p.moved()
	}
	if s := successOf(e); s.isNews() {
		p.passed(s)
	}
	if effect.Failure != "" && e.Facts.Tool.CommandID != "" {
		p.failed(e, effect)
	}
	if p.Stalled.Count >= noProgressCalls {
		p.open(e, Finding{Kind: NoProgress, Subject: p.Stalled.Program, Command: p.Stalled.Command, Count: p.Stalled.Count})
	}
}

func (p *progress) count() {
	p.Calls++
	p.lapse(movedOnCalls)
}

// lapse marks the findings that have not recurred for so many calls.
func (p *progress) lapse(calls int) {
	p.Findings = slices.Clone(p.Findings)
	for i, finding := range p.Findings {
		p.Findings[i].Lapsed = finding.Lapsed || p.Calls-finding.Call >= calls
	}
}

func failingOf(e *schema.Event, effect *schema.Effect) failing {
	tool := e.Facts.Tool
	f := failing{
		ID: tool.CommandID, Line: tool.CommandID, Program: tool.Program, Fingerprint: effect.Failure,
		Command: e.Quote(e.Text.Command, commandChars), Checks: checksThat(e, schema.CheckFail),
	}
	if len(f.Checks) > 0 {
		var ids []string
		for _, failed := range f.Checks {
			ids = append(ids, failed.ID)
		}
		f.ID, f.Output = schema.ID(ids...), outlineOf(e)
	}
	return f
}

// repeats reports whether f is an earlier failure over again.
func (f failing) repeats(earlier failing) bool {
	return f.ID == earlier.ID && (f.Fingerprint == earlier.Fingerprint || (f.Line != earlier.Line && f.Output.overlaps(earlier.Output)))
}

func (p *progress) failed(e *schema.Event, effect *schema.Effect) {
	command := failingOf(e, effect)
	var rest []failing
	for _, earlier := range p.Commands {
		switch {
		case command.repeats(earlier):
			command.Count, command.Command, command.Output = earlier.Count, earlier.Command, command.Output.fuller(earlier.Output)
			if command.Line != earlier.Line && len(command.Checks) == 1 {
				command.Command = e.Quote(e.CommandOf(command.Checks[0]), commandChars)
			}
		case command.ID == earlier.ID || command.Line == earlier.Line:
			p.clear(RepeatFailure, earlier.ID)
		default:
			rest = append(rest, earlier)
		}
	}
	command.Count++
	p.Commands = latest(append(rest, command), maxCommands)
	if command.Count >= repeatFailures {
		p.open(e, Finding{
			Kind: RepeatFailure, Key: command.ID, Subject: command.Program, Command: command.Command,
			Fingerprint: command.Fingerprint, Count: command.Count,
		})
	}
	if len(command.Checks) > 0 && p.Stalled.ID == "" {
		p.Stalled = command
		p.Stalled.Count, p.Stalled.Output = 0, outline{}
	}
}

func (p *progress) passed(s success) {
	var mended bool
	if p.Stalled, mended = p.Stalled.after(s); mended {
		p.Stalled = failing{}
		p.clear(NoProgress, "")
	}
	var rest []failing
	for _, command := range p.Commands {
		if command, mended = command.after(s); !mended {
			rest = append(rest, command)
			continue
		}
		p.clear(RepeatFailure, command.ID)
		// What failed now works, so going back and forth has led somewhere.
		p.Files = nil
		p.Findings, _ = without(p.Findings, func(f Finding) bool { return f.Kind == EditChurn })
	}
	p.Commands = rest
}

// found remembers what a file held before the session first wrote it.
func (p *progress) found(path, content string) {
	if content != "" && !slices.ContainsFunc(p.Files, func(h history) bool { return h.Path == path }) {
		p.Files = latest(append(slices.Clip(p.Files), history{Path: path, Contents: []string{content}}), maxFiles)
	}
}

func (p *progress) edited(e *schema.Event, file schema.File) {
	rest, h := without(p.Files, func(h history) bool { return h.Path == file.Path })
	if file.Content == "" || len(h.Contents) > 0 && h.Contents[len(h.Contents)-1] == file.Content {
		return
	}
	others, earlier := without(h.Contents, func(content string) bool { return content == file.Content })
	h.Path, h.Contents = file.Path, latest(append(others, file.Content), maxContents)
	switch {
	case earlier != "":
		h.Returns++
	case h.Returns >= churnReturns:
		h.Returns = 0
		p.clear(EditChurn, file.Path)
	}
	p.Files = latest(append(rest, h), maxFiles)
	if h.Returns >= churnReturns {
		p.open(e, Finding{Kind: EditChurn, Key: file.Path, Subject: file.Path, Count: h.Returns})
	}
}

// open records a finding, or brings an open one up to date.
func (p *progress) open(e *schema.Event, finding Finding) {
	rest, known := without(p.Findings, func(f Finding) bool { return f.Kind == finding.Kind && f.Key == finding.Key })
	if known.Kind == "" {
		known.Since = e.Time
	}
	finding.Since, finding.Told, finding.Last, finding.Event = known.Since, known.Told, e.Time, e.Ref()
	finding.Call = p.Calls
	finding.Origin, finding.ID, finding.Name, finding.Provider = e.Origin, e.Session, e.Facts.SessionName, e.Provider
	finding.Project, finding.Worktree = e.Project, e.Worktree
	p.Findings = latest(append(rest, finding), maxCommands+maxFiles)
}

func (p *progress) clear(kind Kind, key string) {
	p.Findings, _ = without(p.Findings, func(f Finding) bool { return f.Kind == kind && f.Key == key })
}
