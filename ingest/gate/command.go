package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/harness/harness/ingest/gate/findings"
	"github.com/harness/harness/ingest/process"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/fingerprint"
)

const (
	// keptBytes of each end of an output are read for findings.
	keptBytes = 256 << 10
	// floodBytes of output end a gate.
	floodBytes = 256 << 20
	// reportChars of the end of an output are logged.
	reportChars  = 8000
	keptFindings = 12
	// lingerFor is how long a gate's leftover children may hold its output open.
	lingerFor = 500 * time.Millisecond
)

var errFlood = errors.New("too much output")

// capture keeps both ends of an output of any length.
type capture struct {
	head, tail []byte
	total      int64
	stop       context.CancelCauseFunc
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(len(p), keptBytes-len(c.head))
	c.head, c.tail = append(c.head, p[:room]...), append(c.tail, p[room:]...)
	if len(c.tail) > 2*keptBytes {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-keptBytes:])]
	}
	c.total += int64(len(p))
	if c.total > floodBytes {
		c.stop(errFlood)
	}
	return len(p), nil
}

func (c *capture) String() string {
	if int64(len(c.head)+len(c.tail)) == c.total {
		return string(c.head) + string(c.tail)
	}
	return string(c.head) + "\n[…]\n" + string(c.tail)
}

// isBinary lets a stray byte or another character set pass, but not an output that is largely unreadable.
func isBinary(output string) bool {
	unreadable := 0
	for _, r := range output {
		if r == utf8.RuneError || (r < ' ' && !strings.ContainsRune("\t\n\r\b\x1b", r)) {
			unreadable++
		}
	}
	return unreadable > 32 && unreadable*4 > len(output)
}

// execute runs one gate and ends whatever it started.
func execute(ctx context.Context, root string, argv []string, host *Host, run *schema.GateRun, report *schema.GateReport) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := &capture{stop: stop}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = root, output, output, lingerFor
	started := time.Now()
	err := process.RunContained(cmd)
	run.DurationMs, run.ScopeVars = time.Since(started).Milliseconds(), scopeVars()

	raw := output.String()
	text := host.mask(findings.Clean(raw))
	report.Output = lastChars(text, reportChars)
	if cmd.ProcessState != nil {
		run.Exit = cmd.ProcessState.ExitCode()
	}
	cause := context.Cause(ctx)
	exitedZero := cmd.ProcessState != nil && run.Exit == 0
	switch {
	case errors.Is(cause, errFlood):
		run.Reason = schema.ReasonFlood
	case errors.Is(cause, context.DeadlineExceeded) && !exitedZero:
		run.Reason = schema.ReasonTimeout
	case cause != nil && !exitedZero:
		run.Outcome, run.Reason = schema.GateSkipped, schema.ReasonInterrupted
		return
	case cmd.ProcessState == nil:
		run.Reason, report.Output = schema.ReasonMissing, host.mask(err.Error())
	case isBinary(raw):
		run.Reason, report.Output = schema.ReasonBinary, ""
	case run.Exit == 0:
		run.Outcome = schema.GatePass
		return
	default:
		judgeFailure(root, text, run, report)
	}
	if run.Reason != "" {
		run.Outcome, run.Fingerprint = schema.GateConfig, fingerprint.Of(run.Name, 0, nil, run.Reason)
	}
}

var (
	missingProgram = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^g?make.*\] Error 127$|^\S*python[\d.]*: No module named \S+$|` +
			`is not recognized as an internal or external command|npx canceled due to missing packages|` +
			`could not determine executable to run|^error: Failed to spawn: |^error: '.*' is not installed for the toolchain`)
	})
	unknownTarget = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?mi)^g?make.*: \*\*\* (?:No rule to make target \S+\.  Stop|No targets specified)|Missing script:|` +
			`Command ".*" not found|Couldn't find a script named|Script not found|does not contain recipe|Task ".*" does not exist|` +
			`Don't know how to build task|^error: no such (?:sub)?command|^go \S+: unknown command|go\.mod file not found|` +
			`does not contain main module|could not find .Cargo\.toml|Could not read package\.json|` +
			`no tests ran in|^No tests? (?:files )?found|ESLint couldn't find`)
	})
)

// judgeFailure tells a failing check from one that never reached the code. Reporting the second as
// the first would send the agent to edit healthy code.
func judgeFailure(root, text string, run *schema.GateRun, report *schema.GateReport) {
	found := findings.Parse(text, root)
	switch {
	case run.Exit == 127 || run.Exit == 126, len(found) == 0 && missingProgram().MatchString(text):
		run.Reason = schema.ReasonMissing
		return
	case len(found) == 0 && unknownTarget().MatchString(text):
		run.Reason = schema.ReasonNoTarget
		return
	}
	// The fingerprint is made from the findings, since banners and passing tests would crowd them out of the whole output.
	var gist []string
	for _, f := range found {
		gist = append(gist, fmt.Sprintln(f.File, f.Summary, f.Detail))
	}
	slices.Sort(gist)
	if len(found) == 0 {
		found, gist = findings.Plain(text, root), []string{strings.ReplaceAll(text, root, ".")}
	}
	compared := strings.ReplaceAll(strings.Join(gist, ""), strings.TrimRight(os.TempDir(), "/")+"/", "/tmp/")
	run.Outcome, run.Findings = schema.GateFail, len(found)
	run.Fingerprint = fingerprint.Of(run.Name, run.Exit, run.Files, fmt.Sprintln(len(gist), compared))
	report.Findings = found[:min(len(found), keptFindings)]
	for i := range report.Findings {
		report.Findings[i].Check = run.Name
	}
}

// scopeVars names the variables that tell a program where "the project" is, and so can misdirect a test's fixtures.
func scopeVars() []string {
	var names []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasSuffix(name, "_PROJECT_DIR") || name == "GIT_DIR" || name == "GIT_WORK_TREE" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func lastChars(text string, chars int) string {
	runes := []rune(strings.TrimSpace(text))
	return string(runes[max(0, len(runes)-chars):])
}
