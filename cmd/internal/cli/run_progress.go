package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/harness/harness/cmd/internal/run"
	"github.com/harness/harness/cmd/internal/show"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// runProgress tells of a run on standard error. A terminal also gets a line that is kept up to date.
type runProgress struct {
	process
	terminal bool
	// answers says that a held session's answers are printed as they come.
	answers bool

	mu      sync.Mutex
	started time.Time
	calls   int
	doing   string
}

func newRunProgress(p process, answers bool) *runProgress {
	return &runProgress{process: p, terminal: show.IsTerminal(p.stderr), answers: answers}
}

func (p *runProgress) say(out io.Writer, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal {
		fmt.Fprint(p.stderr, "\r\x1b[K")
	}
	fmt.Fprintln(out, show.Text(strings.TrimRight(text, "\r\n")))
}

// Write passes the client's standard error through, as text.
func (p *runProgress) Write(data []byte) (int, error) {
	p.say(p.stderr, string(data))
	return len(data), nil
}

func (p *runProgress) Started(id string, name schema.Provider) {
	p.started = p.now()
	p.calls = 0
	p.doing = "starting"
	p.say(p.stderr, fmt.Sprintf("run %s: %s started", id, name))
}

func (p *runProgress) Warn(text string) { p.say(p.stderr, "harness: "+text) }

func (p *runProgress) Answered(text string) {
	if p.answers {
		p.say(p.stdout, text)
	}
}

func (p *runProgress) Reported(reports []provider.Report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range reports {
		switch r := &reports[i]; {
		case r.Kind.BeforeAction():
			// The command is left out, because it has not been redacted.
			p.calls++
			p.doing = strings.TrimSpace(r.Facts.Tool.Name + " " + strings.Join(r.Paths, " "))
		case r.Kind.AfterAction() || r.Kind == schema.PromptSubmit:
			p.doing = "thinking"
		case r.Kind == schema.Stop:
			p.doing = "answered"
		}
	}
}

// Used comes several times a second, and so drives the line.
func (p *runProgress) Used(use run.Use) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.terminal {
		return
	}
	width := show.TerminalWidth(p.stderr)
	line := fmt.Sprintf("%s · %s · %s · %s",
		p.now().Sub(p.started).Round(time.Second), show.Plural(p.calls, "tool call"), describeUse(use), show.Line(p.doing))
	fmt.Fprint(p.stderr, "\r\x1b[K", runewidth.Truncate(line, cmp.Or(max(width, 0), 80)-1, "…"))
}

func (p *runProgress) Ended(result run.Result) {
	line := fmt.Sprintf("run %s: %s", result.ID, result.Outcome)
	if result.Started != 0 {
		line += fmt.Sprintf(" after %s, %s", result.Ended.Sub(result.Started).Round(100*time.Millisecond), describeUse(result.Use))
	}
	if result.Reason != "" {
		line += ": " + result.Reason
	}
	p.say(p.stderr, line)
}

func describeUse(use run.Use) string {
	if use.Unpriced > 0 {
		return fmt.Sprintf("%s and an estimated %s for %s without a price", use.Cost, use.Estimated, show.Plural(use.Unpriced, "token"))
	}
	return use.Cost.String()
}
