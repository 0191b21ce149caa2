package schema

// SyncFacts are the facts about sharing, other machines and custom events.
type SyncFacts struct{}

// SyncText is the text about sharing, other machines and custom events.
type SyncText struct{}
