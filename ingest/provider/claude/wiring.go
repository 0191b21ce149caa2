package claude

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// Wiring says what Claude Code's settings must hold. Its timeouts are in seconds.
func Wiring(site provider.Site) provider.Wiring {
	user, dir := site.Dirs(".claude", "CLAUDE_CONFIG_DIR")
	settings := filepath.Join(dir, "settings.json")
	servers := filepath.Join(cmp.Or(site.Env("CLAUDE_CONFIG_DIR"), site.UserHome), ".claude.json")
	if site.Project != "" {
		servers = filepath.Join(site.Project, ".mcp.json")
	}
	w := provider.Wiring{
		Title: "Claude Code", UserDir: user, HooksFile: settings, Inspect: inspectWiring,
		Settings: []provider.Setting{adapterkit.MCPServer(servers, site.Program)},
	}
	if site.Project != "" {
		w.OtherHooksFiles = []string{filepath.Join(dir, "settings.local.json")}
	} else {
		// In a project's settings it would hide the user's own.
		line := adapterkit.Encode(adapterkit.Handler{Type: "command", Command: site.ProgramCommand + " statusline"})
		w.Settings = append(w.Settings, provider.Setting{What: "status line", File: settings, Key: []string{"statusLine"}, Value: line})
	}
	wire := func(event string) provider.WiredHook {
		return adapterkit.Group(event, "", site.HookCommand+" claude", int64(adapterkit.Timeout(hookEvent(event).Kind)/time.Second))
	}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
		"SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "Stop", "StopFailure", "Interrupt", "SessionEnd",
	} {
		w.Hooks = append(w.Hooks, wire(event))
	}
	if site.Chunks {
		hook := wire("MessageDisplay")
		hook.Optional = true
		w.Hooks = append(w.Hooks, hook)
	}
	return w
}

func inspectWiring(settings gjson.Result, _ func(string) bool) []provider.Fault {
	if settings.Get("disableAllHooks").Bool() {
		return []provider.Fault{{Problem: "disableAllHooks is set, so no hook runs", Cure: "remove disableAllHooks from the settings"}}
	}
	return nil
}
