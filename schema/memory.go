package schema

// MemoryFacts are the facts about memories and lessons.
type MemoryFacts struct{}

// MemoryText is the text about memories and lessons.
type MemoryText struct{}
