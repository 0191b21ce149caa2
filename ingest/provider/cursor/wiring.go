package cursor

import (
	"path/filepath"
	"time"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// wiring says what Cursor's settings must hold. Its timeouts are in seconds.
func wiring(site provider.Site) provider.Wiring {
	user, dir := site.Dirs(".cursor", "CURSOR_CONFIG_DIR")
	version := provider.Setting{Key: []string{"version"}, Value: []byte("1")}
	return provider.Wiring{
		UserDir: user,
		Hooks:   adapterkit.JSONFile(filepath.Join(dir, "hooks.json"), wiredHooks(site), version),
		Others:  []provider.File{adapterkit.JSONFile(filepath.Join(dir, "mcp.json"), nil, adapterkit.MCPServer(site.Program))},
	}
}

// wiredHooks takes, of the two families of tool events, the one whose calls have ids.
func wiredHooks(site provider.Site) (hooks []provider.WiredHook) {
	wire := func(event string, optional bool) {
		timeout := int64(adapterkit.Timeout(hookEvent(event).Kind) / time.Second)
		item := adapterkit.Encode(adapterkit.Handler{Command: site.HookCommand + " cursor", Timeout: timeout})
		hooks = append(hooks, provider.WiredHook{Event: event, Item: item, Optional: optional})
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
	return hooks
}
