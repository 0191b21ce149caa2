package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/observe/check"
	"github.com/harness/harness/schema"
)

// blindLines is how much of its output a check keeps when its exit code is hidden.
const blindLines = 20

// checkTally gathers the checks that were logged, and tests the reading of output against exit codes.
type checkTally struct {
	lines   []string
	results map[schema.CheckResult]int
	// hidden counts the failures whose command line exited 0.
	hidden int
	// blind counts checks by the result that their own exit code gives, and by that read from the end of their output alone.
	blind map[[2]schema.CheckResult]int
}

func newCheckTally() checkTally {
	return checkTally{results: map[schema.CheckResult]int{}, blind: map[[2]schema.CheckResult]int{}}
}

func (t *checkTally) add(event gjson.Result) error {
	var checks []schema.Check
	if err := json.Unmarshal([]byte(cmp.Or(event.Get("body.effect.checks").Raw, "null")), &checks); err != nil {
		return fmt.Errorf("the checks of event %s: %w", event.Get("seq"), err)
	}
	for _, c := range checks {
		t.results[c.Result]++
		if c.Result == schema.CheckFail && event.Get("body.tool.exit").Raw == "0" {
			t.hidden++
		}
		command := schema.OneLine(event.Get("body.text.command").Str, 160)
		t.lines = append(t.lines, fmt.Sprintf("%-7s %-6s %-13s %s", c.Result, c.Kind, c.Tool, command))
	}
	return nil
}

var claudeExit = regexp.MustCompile(`^Exit code (\d+)\n?`)

// readBlind takes a step whose exit code settles its one check, and reads it again as if it had been piped through tail.
func (t *checkTally) readBlind(s *step) {
	h := &s.hook
	call := check.Call{Command: gjson.GetBytes(h.Input, "command").Str, Dir: h.Dir, Root: h.Dir, Exit: s.exit}
	response := gjson.ParseBytes(h.Response)
	output := response.Str
	if match := claudeExit.FindStringSubmatch(h.Error); match != nil {
		code, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		call.Exit, output = &code, h.Error[len(match[0]):]
	} else if response.Get("stdout").Exists() && !response.Get("backgroundTaskId").Exists() && !response.Get("interrupted").Bool() {
		call.Exit, output = new(0), response.Get("stdout").Str+"\n"+response.Get("stderr").Str
	}
	byExit := check.Read(call)
	if len(byExit) != 1 || byExit[0].Result == schema.CheckUnknown {
		return
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	call.Command, call.Exit = fmt.Sprintf("(%s\n) 2>&1 | tail -%d", call.Command, blindLines), new(0)
	call.Output = strings.Join(lines[max(0, len(lines)-blindLines):], "\n")
	if byOutput := check.Read(call); len(byOutput) == 1 {
		t.blind[[2]schema.CheckResult{byExit[0].Result, byOutput[0].Result}]++
	}
}

// readAs returns how the checks with a given true result were read without their exit codes.
func (t *checkTally) readAs(truth schema.CheckResult) (pass, fail, unknown int) {
	count := func(read schema.CheckResult) int { return t.blind[[2]schema.CheckResult{truth, read}] }
	return count(schema.CheckPass), count(schema.CheckFail), count(schema.CheckUnknown)
}

func (t *checkTally) printEach(w io.Writer) {
	for _, line := range t.lines {
		fmt.Fprintln(w, line)
	}
}

func (t *checkTally) print(w io.Writer) {
	fmt.Fprintf(w, "Checks: %d passed, %d failed (%d of them behind an exit code of 0), %d unknown\n",
		t.results[schema.CheckPass], t.results[schema.CheckFail], t.hidden, t.results[schema.CheckUnknown])
	fmt.Fprintf(w, "  Those with their own exit code, read again from their last %d lines alone:\n", blindLines)
	for _, truth := range []schema.CheckResult{schema.CheckFail, schema.CheckPass} {
		pass, fail, unknown := t.readAs(truth)
		fmt.Fprintf(w, "  %s: %d read as pass, %d as fail, %d as unknown\n", truth, pass, fail, unknown)
	}
}

// verdict returns an error if more than 1% of failing or of passing checks were read as the opposite.
func (t *checkTally) verdict() error {
	var missed []error
	if pass, fail, unknown := t.readAs(schema.CheckFail); 100*pass > pass+fail+unknown {
		missed = append(missed, fmt.Errorf("%d of %d failing checks were read as passing", pass, pass+fail+unknown))
	}
	if pass, fail, unknown := t.readAs(schema.CheckPass); 100*fail > pass+fail+unknown {
		missed = append(missed, fmt.Errorf("%d of %d passing checks were read as failing", fail, pass+fail+unknown))
	}
	return errors.Join(missed...)
}
