package capsule

import (
	"regexp"
	"strings"
	"sync"

	"github.com/harness/harness/ingest/redact"
)

// Level says how much a capsule hides.
type Level string

// The levels of redaction.
const (
	// Standard masks secrets and home directories.
	Standard Level = "standard"
	// Strict also leaves out prompts, answers, output and the arguments of commands.
	Strict Level = "strict"
)

// Redaction is the level applied to a capsule, and how much it hid.
type Redaction struct {
	Level     Level `json:"level"`
	Secrets   int   `json:"secrets"`
	HomePaths int   `json:"home_paths"`
	Arguments int   `json:"arguments"`
	Prompts   int   `json:"prompts"`
}

// homes matches the usual homes, since text from another machine names that one's.
var homes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w.~-])(?:/home/[\w.-]+|/Users/[\w.-]+|/root\b|[A-Za-z]:[\\/]+Users[\\/]+[\w.-]+)`)
})

type masker struct {
	secrets *redact.Redactor
	home    string
	Redaction
}

// mask counts the secrets that were masked on the way into the log, too.
func (m *masker) mask(text string) string {
	text = m.secrets.Mask(text, redact.Shaped, nil)
	m.Secrets += strings.Count(text, "[REDACTED:")
	if len(m.home) > 1 {
		text = m.maskHome(text)
	}
	m.HomePaths += len(homes().FindAllStringIndex(text, -1))
	return homes().ReplaceAllString(text, "$1~")
}

// maskHome leaves /home/anna alone when the home is /home/ann.
func (m *masker) maskHome(text string) string {
	var masked strings.Builder
	for {
		before, after, found := strings.Cut(text, m.home)
		if !found {
			return masked.String() + text
		}
		if text = after; after == "" || strings.ContainsAny(after[:1], "/\\ `'\":;,)") {
			m.HomePaths++
			masked.WriteString(before + "~")
		} else {
			masked.WriteString(before + m.home)
		}
	}
}

// command gives a command as the level allows: whole, or its program alone.
func (m *masker) command(program, whole string) string {
	if whole == "" || whole == program {
		return program
	}
	if m.Level != Strict {
		return whole
	}
	m.Arguments++
	return strings.TrimSpace(program + " …")
}

// prose gives what a person or a model wrote in passing; empty if the level hides it.
func (m *masker) prose(text string) string {
	if m.Level != Strict || text == "" {
		return text
	}
	m.Prompts++
	return ""
}
