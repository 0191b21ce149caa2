package schema

// RunFacts are the facts about headless runs and budgets.
type RunFacts struct{}

// RunText is the text about headless runs and budgets.
type RunText struct{}
