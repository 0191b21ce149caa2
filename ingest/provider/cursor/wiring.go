package cursor

import (
	"path/filepath"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// Wiring says what Cursor's settings must hold. Its timeouts are in seconds.
// Of the two families of tool events it wires the one whose calls have ids.
func Wiring(site provider.Site) provider.Wiring {
	user, dir := site.Dirs(".cursor", "CURSOR_CONFIG_DIR")
	hooks := filepath.Join(dir, "hooks.json")
	w := provider.Wiring{
		Title: "Cursor", UserDir: user, HooksFile: hooks,
		Settings: []provider.Setting{
			{File: hooks, Key: []string{"version"}, Value: []byte("1")},
			adapterkit.MCPServer(filepath.Join(dir, "mcp.json"), site.Program),
		},
	}
	wire := func(event string, optional bool) {
		timeout := int64(adapterkit.Timeout(hookEvent(event).Kind) / time.Second)
		item := adapterkit.Encode(adapterkit.Handler{Command: site.HookCommand + " cursor", Timeout: timeout})
		w.Hooks = append(w.Hooks, provider.WiredHook{Event: event, Item: item, Optional: optional})
	}
	for _, event := range []string{
		"sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure",
		"subagentStart", "subagentStop", "preCompact", "afterAgentResponse", "stop", "sessionEnd",
	} {
		wire(event, false)
	}
	if site.Chunks {
		wire("afterAgentThought", true)
	}
	return w
}
