package schema

// Limits on input. Past one, harness refuses quickly, names it, and records that it happened.
const (
	// MaxInputBytes bounds a hook payload and a line of a transcript or stream.
	MaxInputBytes = 64 << 20
	// MaxJSONDepth bounds the nesting of JSON input.
	MaxJSONDepth = 256
	// MaxCapsuleBytes bounds a handoff capsule.
	MaxCapsuleBytes = 16 << 20
)

// Names of limits, as Rejection.Limit gives them.
const (
	LimitInput = "input-size"
	LimitDepth = "json-depth"
	LimitSpool = "spool-size"
)
