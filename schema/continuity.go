package schema

import (
	"encoding/json"
	"strconv"
	"strings"
)

// What operators and agents do to pass work on.
const (
	// HandoffSet adds to or corrects the handoff of the session in its header.
	// Fields: Text.Handoff.
	HandoffSet Kind = "handoff.set"
	// CapsuleCreated is a capsule that was written.
	// Fields: Facts.Capsule.
	CapsuleCreated Kind = "capsule.created"
	// CapsuleResumed is a capsule whose work was taken up here.
	// Fields: Facts.Capsule.
	CapsuleResumed Kind = "capsule.resumed"
	// CapsuleRefused is a capsule that failed verification.
	// Fields: Facts.Capsule, Facts.Rejection.
	CapsuleRefused Kind = "capsule.refused"
	// TrustAdded is a key whose capsules are trusted from now on.
	// Fields: Facts.Trusted.
	TrustAdded Kind = "trust.added"
	// TrustRemoved is a key that is no longer trusted.
	// Fields: Facts.Trusted.
	TrustRemoved Kind = "trust.removed"
	// ContentPruned says that stored results were erased, for their age or on request.
	// Fields: Facts.Pruned.
	ContentPruned Kind = "content.pruned"
)

// ContinuityFacts are the facts about handoffs, capsules, stagnation and stored results.
type ContinuityFacts struct {
	Effect  *Effect     `msgpack:"effect,omitempty" json:"effect,omitempty"`
	Capsule *CapsuleUse `msgpack:"capsule,omitempty" json:"capsule,omitempty"`
	Trusted *Trusted    `msgpack:"trusted,omitempty" json:"trusted,omitempty"`
	Pruned  *Pruned     `msgpack:"pruned,omitempty" json:"pruned,omitempty"`
	// Uncommitted is recorded when a session starts and at both ends of a turn.
	Uncommitted *Uncommitted `msgpack:"uncommitted,omitempty" json:"uncommitted,omitempty"`
	// Persist is what the client's HARNESS_MEMORY_PERSIST says, at a start or a prompt.
	Persist Persist `msgpack:"persist,omitempty" json:"persist,omitempty"`
}

// Effect is what a tool call means for the progress of the work.
type Effect struct {
	// Failure fingerprints a failed command's exit code and normalised output.
	Failure string `msgpack:"failure,omitempty" json:"failure,omitempty"`
	// Check is set for a command that tests, lints or builds.
	Check bool `msgpack:"check,omitempty" json:"check,omitempty"`
	// Checks says how each of its checks came out. Read it through Event.Checks, which also answers for older events.
	Checks []Check `msgpack:"checks,omitempty" json:"checks,omitempty"`
	// Wrote is set for a command that changes files of the worktree, and Files lists those that it names.
	Wrote bool     `msgpack:"wrote,omitempty" json:"wrote,omitempty"`
	Files []string `msgpack:"files,omitempty" json:"files,omitempty"`
	// Was fingerprints each of Tool.Files before a write.
	Was []string `msgpack:"was,omitempty" json:"was,omitempty"`
	// Outside is set for a result that came from the web or another MCP server.
	Outside bool `msgpack:"outside,omitempty" json:"outside,omitempty"`
	// Requests fingerprint what the call asks of harness itself, by MCP or on
	// the command line. Neither names its session, so harness learns it from these.
	Requests []string `msgpack:"requests,omitempty" json:"requests,omitempty"`
	// Chars counts the characters of a result that could be offloaded.
	Chars int `msgpack:"chars,omitempty" json:"chars,omitempty"`
}

// CommandRequest is the Effect.Requests entry for a command of harness, such as "memory".
func CommandRequest(command string) string { return ID("command", command) }

// ToolRequest is the Effect.Requests entry for a call of one of harness's MCP
// tools. The spacing and order of the JSON arguments do not matter.
func ToolRequest(tool string, arguments []byte) string {
	var values map[string]any
	if json.Unmarshal(arguments, &values) != nil || len(values) == 0 {
		return ID("tool", tool)
	}
	canonical, _ := json.Marshal(values) // what was decoded can be encoded
	return ID("tool", tool, string(canonical))
}

// Persist is a session's own say on whether it may add memories. Empty leaves it to the policy.
type Persist string

// The values of Persist.
const (
	PersistOff Persist = "off"
	// PersistInvalid is a value that is no boolean. It counts as off.
	PersistInvalid Persist = "invalid"
)

// PersistVariable makes a session read-only when it is false.
const PersistVariable = "HARNESS_MEMORY_PERSIST"

// ParsePersist reads the value of PersistVariable. It can switch memory off, but never on.
func ParsePersist(value string) Persist {
	switch on, err := strconv.ParseBool(strings.TrimSpace(value)); {
	case value == "" || on:
		return ""
	case err != nil:
		return PersistInvalid
	}
	return PersistOff
}

// CapsuleUse names a capsule that was made, resumed or refused.
type CapsuleUse struct {
	ID   string `msgpack:"id,omitempty" json:"id,omitempty"`
	Hash string `msgpack:"hash,omitempty" json:"hash,omitempty"`
	// Signer is the fingerprint of the signing key.
	Signer string `msgpack:"signer,omitempty" json:"signer,omitempty"`
	// Code says why verification failed. On a resumed capsule, the operator chose to go on.
	Code string `msgpack:"code,omitempty" json:"code,omitempty"`
}

// Trusted is something from elsewhere that an operator accepts. One of Key, Operator and Handoff is set.
type Trusted struct {
	// Key is an Ed25519 public key whose capsules are accepted, and Label its name.
	Key   []byte `msgpack:"key,omitempty" json:"key,omitempty"`
	Label string `msgpack:"label,omitempty" json:"label,omitempty"`
	// Operator is a person whose handoffs and memories are accepted.
	Operator string `msgpack:"operator,omitempty" json:"operator,omitempty"`
	// Handoff is the opaque id of one session whose handoff is accepted.
	Handoff string `msgpack:"handoff,omitempty" json:"handoff,omitempty"`
}

// Pruned says which stored results were erased: those of one session, or those stored before a time.
type Pruned struct {
	Session string `msgpack:"session,omitempty" json:"session,omitempty"`
	Before  Time   `msgpack:"before,omitempty" json:"before,omitempty"`
}

// ContinuityText is the text about handoffs, capsules, stagnation and stored results.
type ContinuityText struct {
	// Telling has the lines that name a check's failure, when they may be missing from the excerpt of its output.
	Telling string         `msgpack:"telling,omitempty" json:"telling,omitempty"`
	Handoff *HandoffChange `msgpack:"handoff,omitempty" json:"handoff,omitempty" record:"always"`
}

// HandoffChange is what a HandoffSet event states. Goal and NextAction replace; lists are added to.
type HandoffChange struct {
	Goal       string   `msgpack:"goal,omitempty" json:"goal,omitempty"`
	NextAction string   `msgpack:"next_action,omitempty" json:"next_action,omitempty"`
	Subgoals   []string `msgpack:"subgoals,omitempty" json:"subgoals,omitempty"`
	Blockers   []string `msgpack:"blockers,omitempty" json:"blockers,omitempty"`
	Decisions  []string `msgpack:"decisions,omitempty" json:"decisions,omitempty"`
	// Clear names fields to empty first, with whatever they inherited.
	Clear []string `msgpack:"clear,omitempty" json:"clear,omitempty"`
}
