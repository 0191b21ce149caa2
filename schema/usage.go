package schema

// UsageFacts are the facts about tokens used and the files they were read from.
type UsageFacts struct{}

// UsageText is the text about tokens used and the files they were read from.
type UsageText struct{}
