package schema

// GuardFacts are the facts about what an action would touch.
type GuardFacts struct{}

// GuardText is the text about what an action would touch.
type GuardText struct{}
