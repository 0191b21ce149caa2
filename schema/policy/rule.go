package policy

// Rule is an operator rule: an occasion, what must have been observed by then, and what happens
// otherwise.
type Rule struct {
	// Name is the file's name without ".md".
	Name      string   `json:"name"`
	Layer     Layer    `json:"layer"`
	On        Trigger  `json:"on"`
	Require   []Proof  `json:"require"`
	Otherwise Severity `json:"otherwise"`
	// Body is the Markdown that accompanies the verdict.
	Body string `json:"body,omitempty"`
}

// Trigger is the occasion on which a rule applies.
type Trigger struct {
	Kind TriggerKind `json:"kind"`
	// Arg is the tool's name or the command's phrase.
	Arg string `json:"arg,omitempty"`
}

// TriggerKind is a sort of occasion.
type TriggerKind string

// The triggers.
const (
	OnPROpen  TriggerKind = "pr-open"
	OnCommit  TriggerKind = "commit"
	OnPush    TriggerKind = "push"
	OnStop    TriggerKind = "stop"
	OnTool    TriggerKind = "tool"
	OnCommand TriggerKind = "command"
)

// String writes the trigger as a rule file does.
func (t Trigger) String() string {
	if t.Arg == "" {
		return string(t.Kind)
	}
	return string(t.Kind) + "(" + t.Arg + ")"
}

// Proof is an observation that a rule requires.
type Proof struct {
	Kind ProofKind `json:"kind"`
	// Arg is the subagent's type, the command's phrase, the gate's name or the file's glob.
	Arg string `json:"arg"`
	// SinceSession accepts an observation from any time in the session, not only at the current HEAD.
	SinceSession bool `json:"sinceSession,omitempty"`
}

// ProofKind is a sort of observation.
type ProofKind string

// The proofs.
const (
	ProofSubagent ProofKind = "subagent"
	ProofCommand  ProofKind = "command"
	ProofGate     ProofKind = "gate"
	ProofFile     ProofKind = "file"
)

// String writes the proof as a rule file does.
func (p Proof) String() string {
	since := " since HEAD"
	if p.SinceSession {
		since = " since session"
	}
	return string(p.Kind) + "(" + p.Arg + ")" + since
}

// Severity is what a rule does when a proof is missing.
type Severity string

// The severities, strictest first.
const (
	Deny     Severity = "deny"
	Ask      Severity = "ask"
	FollowUp Severity = "follow-up"
	Warn     Severity = "warn"
)
