package gemini

import (
	"cmp"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// wiring says what Gemini CLI's settings must hold. Its timeouts are in milliseconds.
func wiring(site provider.Site) provider.Wiring {
	// The variable stands for the home directory, not for the client's own.
	home := cmp.Or(site.Env("GEMINI_CLI_HOME"), site.UserHome)
	settings := filepath.Join(cmp.Or(site.Project, home), ".gemini", "settings.json")
	return provider.Wiring{
		UserDir: filepath.Join(home, ".gemini"),
		Hooks:   adapterkit.JSONFile(settings, wiredHooks(site), adapterkit.MCPServer(site.Program)),
		Inspect: inspectWiring,
	}
}

func wiredHooks(site provider.Site) (hooks []provider.WiredHook) {
	wire := func(event, matcher string) provider.WiredHook {
		return adapterkit.HookGroup(event, matcher, site.HookCommand+" gemini", adapterkit.Timeout(hookEvent(event).Kind).Milliseconds())
	}
	for _, event := range []string{"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd"} {
		hooks = append(hooks, wire(event, ""))
	}
	hooks = append(hooks, wire("PreCompress", "manual"))
	if site.Chunks {
		hook := wire("AfterModel", "")
		hook.Optional = true
		hooks = append(hooks, hook)
	}
	return hooks
}

func inspectWiring(settings gjson.Result, ours func(string) bool) []provider.Fault {
	if settings.Get("hooksConfig.enabled").Type == gjson.False {
		return []provider.Fault{{Problem: "hooksConfig.enabled is false, so no hook runs", Cure: "run /hooks enable-all in Gemini CLI"}}
	}
	for _, disabled := range settings.Get("hooksConfig.disabled").Array() {
		if ours(disabled.Str) {
			return []provider.Fault{{Problem: "harness's hook is listed in hooksConfig.disabled", Cure: "remove it from that list"}}
		}
	}
	return nil
}
