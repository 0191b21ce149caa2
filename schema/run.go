package schema

// The life of a headless run, and changes to budgets. Each run event has Facts.Run.
const (
	// RunOpened is a headless run that was asked for. It comes before every check, so that a refusal is on record too.
	// Fields: Facts.Run.
	RunOpened Kind = "run.opened"
	// RunStarted comes just before the process does, and names its executable.
	// Fields: Facts.Run, Text.File.
	RunStarted Kind = "run.started"
	// RunSession names, in its header, the session that the process reported.
	// Fields: Facts.Run, Facts.Billing.
	RunSession Kind = "run.session"
	// RunStopRequested is the operator asking a run to stop.
	// Fields: Facts.Run.
	RunStopRequested Kind = "run.stop-requested"
	// RunEnded has a run's outcome, and the reason for it.
	// Fields: Facts.Run, Facts.Billing, Text.Message.
	RunEnded Kind = "run.ended"
	// BudgetRaised lifts a limit, for the session or project in its header or else for the day.
	// Fields: Facts.Raise.
	BudgetRaised Kind = "budget.raised"
)

// RunFacts are the facts about headless runs and budgets.
type RunFacts struct {
	Run *Run `msgpack:"run,omitempty" json:"run,omitempty"`
	// Today is the day of the event in the machine's zone. It is recorded while a day budget is set.
	Today *Period `msgpack:"today,omitempty" json:"today,omitempty"`
	Raise *Raise  `msgpack:"raise,omitempty" json:"raise,omitempty"`
}

// Run is what one event says about a run.
type Run struct {
	ID string `msgpack:"id" json:"id"`
	// Resumes is the run whose session this one continues, and After the one whose quota ran out.
	Resumes string `msgpack:"resumes,omitempty" json:"resumes,omitempty"`
	After   string `msgpack:"after,omitempty" json:"after,omitempty"`
	Held    bool   `msgpack:"held,omitempty" json:"held,omitempty"`

	Auth    string `msgpack:"auth,omitempty" json:"auth,omitempty"`
	Version string `msgpack:"version,omitempty" json:"version,omitempty"`
	// Fence is the method that keeps the process from harness's files, or "none".
	Fence string `msgpack:"fence,omitempty" json:"fence,omitempty"`

	Outcome Outcome `msgpack:"outcome,omitempty" json:"outcome,omitempty"`
	// Cause is a word for why, such as "budget" or "idle-timeout".
	Cause string `msgpack:"cause,omitempty" json:"cause,omitempty"`
	Exit  *int   `msgpack:"exit,omitempty" json:"exit,omitempty"`
	// Used is all that the session had used: before the run in RunStarted, and after it in RunEnded.
	Used *Use `msgpack:"used,omitempty" json:"used,omitempty"`
}

// Use is tokens and their cost at the prices then in force.
type Use struct {
	Tokens   int64 `msgpack:"tokens,omitempty" json:"tokens,omitempty"`
	Unpriced int64 `msgpack:"unpriced,omitempty" json:"unpriced_tokens,omitempty"`
	NanoUSD  int64 `msgpack:"nano_usd,omitempty" json:"nano_usd,omitempty"`
	// EstimatedNanoUSD is the estimate for the Unpriced tokens, which NanoUSD leaves out.
	EstimatedNanoUSD int64 `msgpack:"estimated_nano_usd,omitempty" json:"estimated_nano_usd,omitempty"`
}

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	// Failed is an agent that ran and failed; InitFailed one that never came up.
	Failed     Outcome = "failed"
	InitFailed Outcome = "init-failed"
	// ProtocolError is a client whose stream cannot be believed.
	ProtocolError Outcome = "protocol-error"
	TimedOut      Outcome = "timed-out"
	Stopped       Outcome = "stopped"
	// Exhausted is a failure recognised as a spent quota.
	Exhausted Outcome = "exhausted"
	// Refused is a run that was never started.
	Refused Outcome = "refused"
)

// Period is the time from one moment up to but excluding another.
type Period struct {
	From Time `msgpack:"from" json:"from"`
	To   Time `msgpack:"to" json:"to"`
}

// BudgetScope is what a budget covers.
type BudgetScope string

// The scopes of budgets.
const (
	BudgetSession BudgetScope = "session"
	BudgetDay     BudgetScope = "day"
	// BudgetProject is one day in one project.
	BudgetProject BudgetScope = "project"
)

// Raise is a new limit for one session, or for what is left of a day.
type Raise struct {
	Scope   BudgetScope `msgpack:"scope" json:"scope"`
	NanoUSD int64       `msgpack:"nano_usd" json:"nano_usd"`
	// Until is zero for a session.
	Until Time `msgpack:"until,omitempty" json:"until,omitempty"`
}
