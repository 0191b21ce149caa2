package cursor

import "github.com/harness/harness/ingest/provider"

// LessonFile is a project rule that always applies.
var LessonFile = provider.RulesFile{Path: ".cursor/rules/harness-lessons.mdc", Preamble: "---\nalwaysApply: true\n---\n", Needed: true}
