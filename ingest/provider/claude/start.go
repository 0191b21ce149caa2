package claude

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/harness/harness/ingest/provider/adapterkit"
)

// dashed matches what Claude Code turns into a dash when it names a folder of transcripts after a directory.
var dashed = regexp.MustCompile(`[^a-zA-Z0-9]`)

// startOf finds the directory that a session began in, given its transcript and the first directory that the file names.
// After /clear that may be a subfolder which the agent had moved to, and then the name of the transcript's folder tells.
func startOf(transcript, first string) string {
	folder := filepath.Base(filepath.Dir(transcript))
	for dir := first; dir != ""; dir = dir[:max(0, strings.LastIndexAny(dir, `/\`))] {
		if dashed.ReplaceAllString(dir, "-") == folder {
			return dir
		}
	}
	return first
}

// firstDir is the first working directory that a transcript names. It is empty if there is none, or no such file.
func firstDir(transcript string) string {
	for line := range adapterkit.FileLines(transcript) {
		if dir := line.Get("cwd").Str(); dir != "" {
			return strings.Clone(dir)
		}
	}
	return ""
}
