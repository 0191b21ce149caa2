package claude

import "github.com/harness/harness/ingest/provider"

// LessonFile is a project rule, which is loaded with the project's memory.
var LessonFile = provider.RulesFile{Path: ".claude/rules/harness-lessons.md"}
