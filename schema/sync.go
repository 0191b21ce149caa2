package schema

// Events about the log itself.
const (
	// LogLost stands in the place of an event that was lost. It is a header alone.
	LogLost Kind = "log.lost"
	// LogGap says which events were lost, and so vouches for the LogLost entries before it.
	LogGap Kind = "log.gap"
)

// SyncFacts are the facts about sharing, other machines and custom events.
type SyncFacts struct {
	Gap *Gap `msgpack:"gap,omitempty" json:"gap,omitempty"`
}

// SyncText is the text about sharing, other machines and custom events.
type SyncText struct{}

// Gap is a run of an origin's events that no copy could supply.
type Gap struct {
	From uint64 `msgpack:"from" json:"from"`
	To   uint64 `msgpack:"to" json:"to"`
	// Before is the hash of the header before the gap, which ties the chain together again.
	Before []byte `msgpack:"before,omitempty" json:"before,omitempty"`
}
