package gemini

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// History is Gemini CLI's dialect of chat files and streams.
type History struct{}

// Provider implements provider.History.
func (History) Provider() schema.Provider { return schema.Gemini }

// Roots implements provider.History.
func (History) Roots(home string, env func(string) string) []string {
	return adapterkit.Under(filepath.Join(cmp.Or(env("GEMINI_CLI_HOME"), home), ".gemini", "tmp"), "*/chats")
}

// Recognises implements provider.History.
func (History) Recognises(text string) bool {
	line := adapterkit.JSON(text)
	switch line.Get("type").Str() {
	case "gemini":
		return true
	case "":
		return line.Get("projectHash") != "" || line.Get("sessionId") != "" && line.Get("messages").IsArray() ||
			line.Get("lastUpdated") != "" && line.Get("history").IsArray()
	}
	return false
}

// Companions implements provider.History. Subagents' files are in a directory
// named after the session, of which the chat file's name has only the start.
func (History) Companions(transcript string) []string {
	for line := range adapterkit.FileLines(transcript) {
		if session := line.Get("sessionId").Str(); filepath.IsLocal(session) {
			return []string{filepath.Join(filepath.Dir(transcript), session)}
		}
		break
	}
	return nil
}

// Locate implements provider.History.
func (History) Locate(roots []string, session string) string {
	const namedBytes = 8
	return adapterkit.Locate(roots, session[:min(len(session), namedBytes)], "session-*-%s.jsonl", "session-*-%s.json")
}

// Transcript implements provider.History.
func (History) Transcript(path string) provider.Records {
	return &chat{path: path, session: adapterkit.Stem(path), dir: projectRoot(path), told: map[string]bool{}, strangers: adapterkit.Strangers{}}
}

// projectRoot finds the directory that a chat ran in, which the file itself gives only as a hash.
func projectRoot(path string) string {
	at := strings.LastIndex(filepath.ToSlash(path), "/chats/")
	if at < 0 {
		return ""
	}
	for line := range adapterkit.FileLines(filepath.Join(path[:at], ".project_root")) {
		return string(line)
	}
	var registry strings.Builder
	for line := range adapterkit.FileLines(filepath.Join(path[:at], "..", "..", "projects.json")) {
		registry.WriteString(string(line))
	}
	for root, name := range adapterkit.JSON(registry.String()).Get("projects").Members() {
		// Older versions named the folder by the hash of the directory.
		if folder := filepath.Base(path[:at]); folder == name.Str() || folder == fmt.Sprintf("%x", sha256.Sum256([]byte(root))) {
			return root
		}
	}
	return ""
}

// Stream implements provider.History.
func (History) Stream(dir string) provider.Stream {
	return &stream{dir: dir, calls: adapterkit.Calls{}}
}
