package claude

import (
	"path/filepath"
	"strings"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
	"github.com/harness/harness/schema"
)

// History is Claude Code's dialect of transcripts and streams.
type History struct{}

// Provider implements provider.History.
func (History) Provider() schema.Provider { return schema.Claude }

// Roots implements provider.History.
func (History) Roots(home string, env func(string) string) []string {
	dirs := []string{filepath.Join(home, ".claude"), filepath.Join(home, ".config", "claude")}
	if moved := env("CLAUDE_CONFIG_DIR"); moved != "" {
		dirs = strings.Split(moved, ",")
	}
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, "projects")
	}
	return dirs
}

// Recognises implements provider.History. A stream is no transcript: it spells the session's field differently.
func (History) Recognises(text string) bool {
	line := adapterkit.JSON(text)
	kind, message := line.Get("type").Str(), line.Get("message")
	if line.Get("sessionId") != "" {
		return kind != "" || message.IsObject()
	}
	return line.Get("session_id") == "" && (line.Get("leafUuid") != "" || message.Get("usage").IsObject() ||
		(kind == "user" || kind == "assistant") && message.IsObject())
}

// Companions implements provider.History.
func (History) Companions(transcript string) []string {
	return []string{filepath.Join(filepath.Dir(transcript), adapterkit.Stem(transcript), "subagents")}
}

// Locate implements provider.History.
func (History) Locate(roots []string, session string) string {
	return adapterkit.Locate(roots, session, "*/%s.jsonl")
}

// Transcript implements provider.History.
func (History) Transcript(path string) provider.Records {
	t := &transcript{conversation: newConversation(), agents: map[string]*schema.Agent{}, strangers: adapterkit.Strangers{}, sideModels: map[string]string{}}
	t.file, t.session = path, adapterkit.Stem(path)
	slashed := filepath.ToSlash(path)
	if at := strings.LastIndex(slashed, "/subagents/"); at > 0 {
		t.session, t.fileAgent = filepath.Base(slashed[:at]), strings.TrimPrefix(t.session, "agent-")
		t.parentFile = path[:at] + ".jsonl"
	}
	return t
}

// Stream implements provider.History.
func (History) Stream(dir string) provider.Stream {
	s := &stream{conversation: newConversation(), agents: map[string]*schema.Agent{}}
	s.dir = dir
	return s
}
