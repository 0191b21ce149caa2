// Package approvals notices that a permission prompt has closed, which no client reports.
//
// After a client says that it is asking, its next hook comes only when the call has finished, and that can be many minutes after
// the answer. What can be seen meanwhile is its processes: an approved command appears as a new child of the client.
package approvals

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/harness/harness/ingest/process"
	"github.com/harness/harness/schema"
)

// wrapperLife is how long the shell that a client put around a hook may outlive that hook.
const wrapperLife = time.Second

// Watcher holds the open prompts of one machine. The zero Watcher is ready for use.
type Watcher struct {
	mu      sync.Mutex
	prompts []*prompt
}

type prompt struct {
	event  *schema.Event
	words  []string
	opened time.Time
	// ancestors are the hook's. The nearest of them that stays alive is the client.
	ancestors []int
	// client is zero until wrapperLife has passed.
	client int
	// earlier are the processes that cannot be the approved command: they ran before the prompt, or answer another prompt.
	earlier process.Table
}

// Watch starts to watch the prompt of a PermissionWait event. The hook that reported it must still be running.
// command is what the prompt asks to run, without redaction, and is empty for tools other than a shell.
func (w *Watcher) Watch(e *schema.Event, command string, hookPID int) {
	// A hook in another PID namespace gives a number that means some other process here.
	if args := process.Arguments(hookPID); len(args) == 0 || !strings.HasPrefix(filepath.Base(args[0]), "harness-hook") {
		return
	}
	running := process.List()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prompts = append(w.prompts, &prompt{
		event: e, words: wordsOf(command), opened: time.Now(), ancestors: running.Ancestors(hookPID), earlier: running,
	})
}

// Closed returns a PermissionClosed event for each prompt that it now sees closed, and stops watching those.
// It also drops the prompts that hooks have closed, which are those for which isOpen is false.
func (w *Watcher) Closed(isOpen func(*schema.Event) bool) (closed []*schema.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.prompts = slices.DeleteFunc(w.prompts, func(p *prompt) bool { return !isOpen(p.event) })
	if len(w.prompts) == 0 {
		return nil
	}
	running := process.List()
	var open []*prompt
	// Clients show their prompts in order, so of two that ask for the same command, the older is answered first.
	for _, p := range w.prompts {
		if p.client != 0 && len(running) > 0 && !running.Has(p.client) {
			closed = append(closed, p.closedBy(schema.CauseClientGone))
		} else if started, found := p.findCommand(running); found {
			closed = append(closed, p.closedBy(schema.CauseApproved))
			for _, other := range w.prompts {
				other.earlier = append(other.earlier, started)
			}
		} else {
			open = append(open, p)
		}
	}
	w.prompts = open
	return closed
}

// findCommand looks for a new child of the client that runs the prompt's command, itself or in a process below it.
func (p *prompt) findCommand(running process.Table) (process.Process, bool) {
	nearest := slices.IndexFunc(p.ancestors, running.Has)
	if nearest < 0 {
		return process.Process{}, false
	}
	client := p.ancestors[nearest]
	if time.Since(p.opened) > wrapperLife {
		p.client = client
	}
	for _, child := range running {
		if child.Parent != client || p.earlier.Has(child.PID) {
			continue
		}
		if p.isRunBy(child.PID) || slices.ContainsFunc(running.Descendants(child.PID), p.isRunBy) {
			return child, true
		}
	}
	return process.Process{}, false
}

// isRunBy reports whether a process's arguments hold the command's words in order.
// Clients quote a command anew, and put words of their own around and within it.
func (p *prompt) isRunBy(pid int) bool {
	missing := p.words
	for _, word := range wordsOf(strings.Join(process.Arguments(pid), " ")) {
		if len(missing) > 0 && word == missing[0] {
			missing = missing[1:]
		}
	}
	return len(p.words) > 0 && len(missing) == 0
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (p *prompt) closedBy(cause string) *schema.Event {
	asked := p.event
	e := &schema.Event{Header: schema.Header{
		Kind: schema.PermissionClosed, Source: schema.SourceHarness,
		Provider: asked.Provider, Session: asked.Session, Project: asked.Project, Worktree: asked.Worktree,
	}}
	e.Facts.SessionName, e.Facts.Agent, e.Facts.Tool = asked.Facts.SessionName, asked.Facts.Agent, asked.Facts.Tool
	e.Facts.Lifecycle = &schema.Lifecycle{Cause: cause}
	return e
}
