package schema

// ContinuityFacts are the facts about handoffs, capsules, stagnation and stored results.
type ContinuityFacts struct{}

// ContinuityText is the text about handoffs, capsules, stagnation and stored results.
type ContinuityText struct{}
