package schema

// GateFacts are the facts about gates and what a turn changed.
type GateFacts struct{}

// GateText is the text about gates and what a turn changed.
type GateText struct{}
