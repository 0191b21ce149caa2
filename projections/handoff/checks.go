package handoff

import (
	"cmp"
	"slices"

	"github.com/harness/harness/schema"
)

// Check is the last result of a command that tests, lints or builds.
type Check struct {
	ID      string       `json:"-"`
	Program string       `json:"program"`
	Command schema.Quote `json:"command,omitzero"`
	Result  Result       `json:"result"`
	// Detail is the telling part of a failure's output.
	Detail schema.Quote `json:"detail,omitzero"`
	// Outdated says that files have changed since.
	Outdated bool        `json:"outdated,omitempty"`
	At       schema.Time `json:"at"`
	From     schema.Ref  `json:"from"`
}

// Result is how a check ended.
type Result string

// The results of a check.
const (
	Pass Result = "pass"
	Fail Result = "fail"
	// Unknown is a check whose client gave no exit code, as for one sent to the background.
	Unknown Result = "unknown"
)

func resultOf(e *schema.Event) Result {
	switch {
	case e.Kind == schema.ToolFailure:
		return Fail
	case e.Facts.Tool.Exit == nil:
		return Unknown
	}
	return Pass
}

// putCheck makes room by forgetting a check that passed before one that fails.
func putCheck(checks []Check, check Check) []Check {
	checks = put(checks, check, maxChecks+1, sameCheck)
	if len(checks) > maxChecks {
		oldest := max(0, slices.IndexFunc(checks[:maxChecks], func(c Check) bool { return c.Result != Fail }))
		checks = slices.Delete(checks, oldest, oldest+1)
	}
	return checks
}

// ChecksThat describes the checks with a given result, the latest first.
func (s *Slice) ChecksThat(result Result) []schema.Quote {
	var described []schema.Quote
	for _, check := range slices.Backward(s.Checks) {
		if check.Result == result {
			described = append(described, schema.Quote{Text: check.String(), From: check.From, At: check.At})
		}
	}
	return described
}

// String names the command, and what it last reported.
func (c Check) String() string {
	text := "`" + cmp.Or(c.Command.Text, schema.OneLine(c.Program, commandChars)) + "`"
	if c.Outdated {
		text += " (files have changed since)"
	}
	if c.Detail.Text != "" {
		text += ": " + c.Detail.Text
	}
	return text
}

func sameCheck(a, b Check) bool { return a.ID == b.ID }

// addChecks records how the checks in a finished command came out.
func (rec *record) addChecks(e *schema.Event) {
	tool, effect := e.Facts.Tool, e.Facts.Effect
	if effect.Check {
		check := Check{
			ID: tool.CommandID, Program: tool.Program, Command: e.Quote(e.Text.Command, commandChars),
			Result: resultOf(e), At: e.Time, From: e.Ref(),
		}
		if check.Result != Pass {
			check.Detail = e.Quote(cmp.Or(e.Text.Telling, TellingLines(e.Text.Output)), detailChars)
		}
		rec.Checks = putCheck(rec.Checks, check)
	}
}
