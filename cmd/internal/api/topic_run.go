package api

import "sync"

var runTopic = topic{
	routes: []handler{openRun, startRun, pollRun, endRun, Runs, ShowRun, StopRun, SendToRun, Budgets, RaiseBudget},
	start:  watchRuns,
}

type runState struct {
	// mailboxes maps a held run's id to a chan run.Message. A message is
	// handed over in memory, because the log would give it back redacted.
	mailboxes sync.Map
}
