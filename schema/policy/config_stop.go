package policy

// Grind runs the project's own checks when the agent stops.
type Grind struct {
	Enabled        bool     `json:"enabled" doc:"Run the lint and test commands when the agent stops after changing code."`
	LintCommand    []string `json:"lintCommand" trust:"command" doc:"The lint command, as a list of arguments."`
	TestCommand    []string `json:"testCommand" trust:"command" doc:"The test command, as a list of arguments."`
	MaxLoops       int      `json:"maxLoops" min:"1" doc:"Times that one turn may be sent back before it is let go."`
	AppendFiles    string   `json:"appendFiles" enum:"auto,always,never" doc:"Whether the changed files are appended to the commands."`
	TimeoutSeconds int      `json:"timeoutSeconds" min:"1" doc:"Seconds that the gates of one stop may take together, at most 150."`
}

// ShipGate asks for evidence behind a claim that work is ready to ship.
type ShipGate struct {
	Enabled             bool     `json:"enabled" trust:"on" doc:"Require evidence for a HARNESS_SHIP_CLAIM line."`
	EmptyDiffAntiShip   bool     `json:"emptyDiffAntiShip" trust:"on" doc:"Refuse a ship claim when nothing changed."`
	ClaimWindowMinutes  int      `json:"claimWindowMinutes" min:"1" trust:"higher" doc:"Minutes for which a claim stands."`
	RuntimePathPrefixes []string `json:"runtimePathPrefixes" trust:"add" doc:"Path prefixes whose changes need evidence."`
	RuntimePathExcludes []string `json:"runtimePathExcludes" doc:"Path prefixes whose changes never do."`
	EvidenceDir         string   `json:"evidenceDir" doc:"Directory whose */90-verdict.txt files hold the evidence."`
	EvidenceMaxAgeHours int      `json:"evidenceMaxAgeHours" min:"1" trust:"lower" doc:"Hours after which evidence is too old."`
}

// Comments judges the comments that a turn adds.
type Comments struct {
	Enabled     bool   `json:"enabled" trust:"on" doc:"Check added comments when the agent stops."`
	Mode        string `json:"mode" enum:"declared,resolvable,strict" trust:"later" doc:"Which comments are accepted."`
	OnViolation string `json:"onViolation" enum:"off,followup" trust:"later" doc:"Whether a violation sends the agent back."`
}

// Duplication looks for added lines that exist elsewhere.
type Duplication struct {
	Enabled bool `json:"enabled" trust:"on" doc:"Refuse a stop when added lines already exist elsewhere."`
	MinRun  int  `json:"minRun" min:"2" trust:"lower" doc:"Consecutive lines that make a duplicate."`
}

// SupplyChain checks added dependencies.
type SupplyChain struct {
	Enabled bool `json:"enabled" trust:"on" doc:"Refuse a stop when an added dependency is unpinned or not in its lockfile."`
}

// Docs runs a documentation check when the agent stops.
type Docs struct {
	Command  []string `json:"command" trust:"command" doc:"The documentation check, as a list of arguments."`
	Severity string   `json:"severity" enum:"warn,deny" trust:"later" doc:"Whether its failure advises or blocks."`
}

// PlanGate holds a turn to the files that it said it would change.
type PlanGate struct {
	Enabled       bool `json:"enabled" trust:"on" doc:"Require a reason for each change outside a HARNESS_PLAN line."`
	WindowMinutes int  `json:"windowMinutes" min:"1" trust:"higher" doc:"Minutes for which a plan stands."`
}

// Observe runs checkers that are switched off, and only records what they find.
type Observe struct {
	Enabled bool     `json:"enabled" trust:"on" doc:"Record what switched-off rails would have found."`
	Rails   []string `json:"rails" trust:"add" doc:"The rails to observe."`
}

// OperatorRules switches the rules in the rules directories.
type OperatorRules struct {
	Enabled bool `json:"enabled" trust:"on" doc:"Enforce the Markdown rules in the rules directories."`
}

// Intelligence shapes the feedback that follows a failed gate.
type Intelligence struct {
	GapFeedback              bool    `json:"gapFeedback" trust:"on" doc:"List a failed gate's findings in the follow-up."`
	FailureClassification    bool    `json:"failureClassification" trust:"on" doc:"Record a category for each failure."`
	ProgressiveHandoff       bool    `json:"progressiveHandoff" trust:"on" doc:"Show inherited findings at session start."`
	ProgressiveContext       bool    `json:"progressiveContext" trust:"on" doc:"Show more output with each failed attempt."`
	Autopilot                bool    `json:"autopilot" trust:"on" doc:"Add steps to take for the failure's category."`
	IdleTurnGate             bool    `json:"idleTurnGate" trust:"on" doc:"Refuse a stop when work is open and the turn did nothing."`
	BudgetContinue           bool    `json:"budgetContinue" trust:"on" doc:"Refuse a stop when work is open and loops or context are running out."`
	BudgetContinueAfterLoops int     `json:"budgetContinueAfterLoops" min:"1" doc:"Loops after which budgetContinue applies."`
	Lessons                  Lessons `json:"lessons"`
}

// Lessons governs what is learned from repeated failures, and how much of it is shown.
type Lessons struct {
	Enabled            bool   `json:"enabled" doc:"Learn lessons and show them to sessions."`
	MaxInjectSession   int    `json:"maxInjectSession" min:"1" doc:"Lessons shown at session start."`
	MaxCharsSession    int    `json:"maxCharsSession" min:"1" doc:"Characters of lessons at session start."`
	MaxInjectRetry     int    `json:"maxInjectRetry" min:"1" doc:"Lessons shown after a failed gate."`
	MaxCharsRetry      int    `json:"maxCharsRetry" min:"1" doc:"Characters of lessons after a failed gate."`
	DecayLambdaPPM     PPM    `json:"decayLambda" doc:"How fast a lesson's rank decays, for each hour since it last recurred."`
	ProjectBoostPPM    PPM    `json:"projectBoost" doc:"Factor on the rank of the project's own lessons."`
	PromoteHitCount    int    `json:"promoteHitCount" min:"1" doc:"Distinct sessions that make a candidate active."`
	GardenOnSessionEnd bool   `json:"gardenOnSessionEnd" doc:"Promote and retire lessons by themselves, as they recur or go unused."`
	SyncRulesFile      string `json:"syncRulesFile" enum:"auto,always,never" doc:"Whether lessons are written to the provider's rules file."`
}
