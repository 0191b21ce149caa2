package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/schema"
)

// maxOpeningChars is the most that a session may be told on average before its first tool call.
const maxOpeningChars = 800

// A report gathers what harness said in its replies, and what it logged.
type report struct {
	sessions []*opening
	skipped  int
	calls    int
	// injected counts every character that models were given.
	injected int
	// toldAt holds the text of each reply to a tool's hook, by the call's id.
	toldAt map[string]string

	interruptions []remark
	findings      []remark
	checks        checkTally
	// rejected counts the hooks that harness could not read.
	rejected int
}

// An opening is a session up to its first tool call.
type opening struct {
	id, prompt, told string
	over             bool
}

// A remark is something that harness said in the middle of a session's work.
type remark struct {
	session, rule, about, told string
}

func (r *report) replied(h hook, told string) {
	if h.Event == "SessionStart" {
		r.sessions = append(r.sessions, &opening{id: h.Session})
	}
	s := r.sessions[len(r.sessions)-1]
	r.injected += utf8.RuneCountInString(told)
	if h.Event == "PreToolUse" {
		r.calls++
		s.over = true
	}
	if !s.over {
		s.prompt = cmp.Or(s.prompt, h.Prompt)
		s.told = strings.TrimSpace(s.told + "\n" + told)
	}
	if h.Call != "" && told != "" {
		r.toldAt[h.Call] += told
	}
}

// readLog takes from the log what a reply does not show: the rule behind it, and the results of checks.
func (r *report) readLog(sandbox *rig.Sandbox) error {
	log, err := sandbox.Output("harness", "events")
	if err != nil {
		return err
	}
	for line := range strings.Lines(log) {
		event := gjson.Parse(line)
		kind, body := schema.Kind(event.Get("kind").Str), event.Get("body")
		if kind == "input.rejected" {
			r.rejected++
		}
		if err := r.checks.add(event); err != nil {
			return err
		}
		var decision schema.Decision
		if err := json.Unmarshal([]byte(cmp.Or(event.Get("decision").Raw, "null")), &decision); err != nil {
			return fmt.Errorf("the decision of event %s: %w", event.Get("seq"), err)
		}
		opens := kind == schema.SessionStart || kind == schema.PromptSubmit
		if decision.Verdict == "" || decision.Verdict == schema.Abstain || (opens && decision.Verdict == schema.Context) {
			continue
		}
		said := remark{
			session: event.Get("session").Str,
			rule:    fmt.Sprintf("%s (%s)", decision.Rule, decision.Verdict),
			about:   cmp.Or(body.Get("text.command").Str, body.Get("tool.name").Str+" "+body.Get("tool.files.0.path").Str),
			told:    cmp.Or(r.toldAt[body.Get("tool.call").Str], body.Get("text.sent").Str),
		}
		r.interruptions = append(r.interruptions, said)
		if len(decision.Noted(stagnation.NoteTold)) > 0 {
			r.findings = append(r.findings, said)
		}
	}
	return nil
}

// openingChars returns the average and the most that a session was told before its first tool call.
func (r *report) openingChars() (average, most int) {
	total := 0
	for _, s := range r.sessions {
		chars := utf8.RuneCountInString(s.told)
		total, most = total+chars, max(most, chars)
	}
	return total / max(1, len(r.sessions)), most
}

func (r *report) print(w io.Writer, show []string) {
	if slices.Contains(show, "briefs") {
		for _, s := range r.sessions {
			fmt.Fprintf(w, "── brief, session %s\nprompt: %s\n%s\n\n", s.id, schema.OneLine(s.prompt, 200), printable(s.told))
		}
	}
	if slices.Contains(show, "interruptions") {
		printRemarks(w, r.interruptions)
	}
	if slices.Contains(show, "findings") {
		printRemarks(w, r.findings)
	}
	if slices.Contains(show, "checks") {
		r.checks.printEach(w)
	}

	average, most := r.openingChars()
	fmt.Fprintf(w, "%d sessions with %d tool calls; %d files skipped\n\n", len(r.sessions), r.calls, r.skipped)
	fmt.Fprintf(w, "Characters injected\n  before the first tool call: %d on average, %d at most\n", average, most)
	fmt.Fprintf(w, "  in all: %d\n\n", r.injected)
	fmt.Fprintf(w, "Interruptions: %d\n", len(r.interruptions))
	byRule := map[string]int{}
	for _, said := range r.interruptions {
		byRule[said.rule]++
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		fmt.Fprintf(w, "  %-44s %5d  %6.2f per 1,000 calls\n", rule, byRule[rule], 1000*float64(byRule[rule])/float64(max(1, r.calls)))
	}
	fmt.Fprintf(w, "\nFindings of stagnation: %d\n\n", len(r.findings))
	r.checks.print(w)
}

func printRemarks(w io.Writer, remarks []remark) {
	for _, said := range remarks {
		fmt.Fprintf(w, "── %s, session %s\n", said.rule, said.session)
		fmt.Fprintf(w, "call: %s\n%s\n\n", schema.OneLine(said.about, 300), printable(said.told))
	}
}

// printable keeps a transcript's control characters away from the terminal.
func printable(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, schema.OneLine(line, len(line)))
	}
	return strings.Join(lines, "\n")
}

// verdict returns an error for each target that the trial missed.
func (r *report) verdict() error {
	var missed []error
	if r.rejected > 0 {
		missed = append(missed, fmt.Errorf("harness could not read %d of the hooks", r.rejected))
	}
	if average, _ := r.openingChars(); average >= maxOpeningChars {
		missed = append(missed, fmt.Errorf("a session is told %d characters at first; the target is under %d", average, maxOpeningChars))
	}
	return errors.Join(append(missed, r.checks.verdict())...)
}
