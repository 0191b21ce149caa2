package codex

import (
	"cmp"
	"path/filepath"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

func roots(home string, env provider.Getenv) []string {
	return rolloutDirs(cmp.Or(env("CODEX_HOME"), filepath.Join(home, ".codex")))
}

func rolloutDirs(codexHome string) []string {
	return []string{filepath.Join(codexHome, "sessions"), filepath.Join(codexHome, "archived_sessions")}
}

func recognises(_, text string) bool {
	line := adapterkit.JSON(text)
	switch line.Get("type").Str() {
	case "session_meta", "turn_context", "event_msg", "response_item", "token_usage_record":
		return line.Get("payload").IsObject()
	case "function_call":
		return true
	}
	// The first rollouts had no envelope round their items.
	return line.Get("record_type").Str() == "state"
}

func locate(roots []string, session string) string {
	return adapterkit.Locate(roots, session, "*/*/*/rollout-*-%s.jsonl", "rollout-*-%s.jsonl")
}

func newTranscript(path string) provider.Records {
	const uuidBytes = 36
	name := adapterkit.Stem(path)
	if matched, _ := filepath.Match("rollout-*-????????-????-????-????-????????????", name); matched {
		name = name[len(name)-uuidBytes:]
	}
	return &rollout{path: path, session: name, thread: name, calls: adapterkit.Calls{}, unknownTypes: adapterkit.UnknownTypes{}}
}

func newStream(dir string) provider.Stream { return &stream{dir: dir, open: map[string]bool{}} }
