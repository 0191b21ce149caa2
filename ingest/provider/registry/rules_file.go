package registry

import (
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/claude"
	"github.com/harness/harness/ingest/provider/cursor"
	"github.com/harness/harness/schema"
)

// LessonFile returns where lessons can be written for a provider. The others read only files that the user writes.
func LessonFile(name schema.Provider) provider.RulesFile {
	switch name {
	case schema.Claude:
		return claude.LessonFile
	case schema.Cursor:
		return cursor.LessonFile
	}
	return provider.RulesFile{}
}

// LessonFiles lists the paths of all such files.
func LessonFiles() []string { return []string{claude.LessonFile.Path, cursor.LessonFile.Path} }
