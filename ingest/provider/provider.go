// Package provider defines what an adapter for one coding agent must do. The
// adapters are its subpackages, and nothing else in harness knows a vendor.
package provider

import (
	"github.com/harness/harness/schema"
)

// Report is one thing that a client said, in neutral terms. Its text is whole
// and not yet redacted. The pipeline turns it into an event.
type Report struct {
	Kind     schema.Kind
	Provider schema.Provider
	// Session is the provider's own id. A subagent reports under its parent's.
	Session string
	// Time is when it happened; zero means now.
	Time schema.Time
	// Dir is the working directory.
	Dir string
	// Start is the directory that the session began in, if the client tells it and Dir follows the agent's cd.
	Start string
	// Remote is the repository's remote, if the client names it. It identifies
	// the project when Dir no longer exists.
	Remote string
	// Key identifies the report within its session, so that a second delivery
	// is dropped. Give the same Key, such as CallKey, from every source that
	// can know it. A hook may leave it empty, and is then known by a nonce.
	Key string
	// Transcript is the file to follow for the session's usage.
	Transcript string
	// Paths are what a file or search tool names, as the client wrote them.
	Paths []string
	// Facts and Text hold what the client itself says. The pipeline adds the
	// session's name, Tool.Program, Tool.Files and whatever else it observes.
	Facts schema.Facts
	Text  schema.Text
}

// CallKey is the Report.Key of a tool call or its result; empty if the call has no id.
func CallKey(kind schema.Kind, call string) string {
	switch {
	case call == "":
		return ""
	case kind.BeforeAction():
		return "call/" + call
	default:
		return "result/" + call
	}
}

// Reply is a decision, already reduced to what the client can take.
type Reply struct {
	Verdict schema.Verdict
	// Text is for the agent: the reason, context or follow-up.
	Text string
	// Note is for the operator.
	Note string
	// Rewrite, for RewriteOutput, maps each string of the tool's result to its replacement.
	Rewrite func(string) string
}

// Hooks is one client's dialect of hooks.
type Hooks interface {
	// Parse translates a payload, which is a JSON object within the limits.
	// The first report is the event that awaits the reply, and has
	// Facts.Hook; any others are further things that the payload tells.
	// An event of an unknown name is a ClientUnknown report, not an error.
	// env looks up the few variables that the hook passes on.
	Parse(payload []byte, env func(name string) string) ([]Report, error)
	// Render writes the reply to that payload. No objection is "{}".
	Render(payload []byte, reply Reply) []byte
}
