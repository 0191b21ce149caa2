package schema

// PolicyFacts are the facts about the policy in force and changes to it.
type PolicyFacts struct{}

// PolicyText is the text about the policy in force and changes to it.
type PolicyText struct{}
