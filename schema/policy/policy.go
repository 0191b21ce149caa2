// Package policy is what an operator configures: the keys of config.json, operator rules, and how
// the machine's and a project's files combine into the one policy that decisions are made under.
//
// It reads no files. Callers hand it their bytes.
package policy

// Policy is everything configurable that a decision depends on. It is shared, so treat it as
// read-only.
type Policy struct {
	// Config has the operator's flags (mode, grind) already applied.
	Config `json:"config"`
	// OperatorRules are the well-formed, enabled rules, by name. Config.Rules switches them all.
	OperatorRules []Rule `json:"operatorRules,omitempty"`
	Flags         Flags  `json:"flags,omitzero"`
	Trust         Trust  `json:"trust,omitempty"`
	// Withheld names the project's keys and rules that wait for the operator to accept them.
	Withheld []string `json:"withheld,omitempty"`
	// Sources are the files that the policy was made from.
	Sources []Source `json:"sources,omitempty"`
	// Problems are the faults found in those files.
	Problems []Problem `json:"problems,omitempty"`
}

// Flags are the operator's switches, which override every file.
type Flags struct {
	// Mode is empty when the files decide.
	Mode Mode `json:"mode,omitempty"`
	// Grind is nil when the files decide.
	Grind *bool `json:"grind,omitempty"`
	// Paused skips the checks at a stop. The floor and the checks before actions still apply.
	Paused bool `json:"paused,omitempty"`
}

// Trust says how far a project's own policy is in force.
type Trust string

// The states of trust.
const (
	// NoProjectPolicy means that the project has no policy files.
	NoProjectPolicy Trust = ""
	// Accepted means that the project's policy applies in full.
	Accepted Trust = "accepted"
	// Unaccepted means that it can only tighten the machine's, and that its commands do not run.
	Unaccepted Trust = "unaccepted"
)

// Layer is where a policy file lives.
type Layer string

// The layers, the later overriding the earlier.
const (
	Machine Layer = "machine"
	Project Layer = "project"
)

// Source identifies one policy file and its content.
type Source struct {
	Layer Layer `json:"layer"`
	// Path is for people: "~/.harness/config.json", ".harness/rules/review.md".
	Path string `json:"path"`
	Hash string `json:"hash"`
}
