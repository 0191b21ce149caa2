package claude

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit"
)

// wiring says what Claude Code's settings must hold. Its timeouts are in seconds.
func wiring(site provider.Site) provider.Wiring {
	user, dir := site.Dirs(".claude", "CLAUDE_CONFIG_DIR")
	w := provider.Wiring{UserDir: user, Inspect: inspectWiring}
	var servers string
	var settings []provider.Setting
	if site.Project != "" {
		servers = filepath.Join(site.Project, ".mcp.json")
		w.OtherHooksFiles = []string{filepath.Join(dir, "settings.local.json")}
	} else {
		servers = filepath.Join(cmp.Or(site.Env("CLAUDE_CONFIG_DIR"), site.UserHome), ".claude.json")
		// A project gets no status line, because that would hide the user's own.
		line := adapterkit.Encode(adapterkit.Handler{Type: "command", Command: site.ProgramCommand + " statusline"})
		settings = []provider.Setting{{What: "status line", Key: []string{"statusLine"}, Value: line}}
	}
	w.Hooks = adapterkit.JSONFile(filepath.Join(dir, "settings.json"), wiredHooks(site), settings...)
	w.Others = []provider.File{adapterkit.JSONFile(servers, nil, adapterkit.MCPServer(site.Program))}
	return w
}

func wiredHooks(site provider.Site) (hooks []provider.WiredHook) {
	wire := func(event string) provider.WiredHook {
		return adapterkit.HookGroup(event, "", site.HookCommand+" claude", int64(adapterkit.Timeout(hookEvent(event).Kind)/time.Second))
	}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
		"SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "Stop", "StopFailure", "Interrupt", "SessionEnd",
	} {
		hooks = append(hooks, wire(event))
	}
	if site.Chunks {
		hook := wire("MessageDisplay")
		hook.Optional = true
		hooks = append(hooks, hook)
	}
	return hooks
}

func inspectWiring(settings gjson.Result, _ func(string) bool) []provider.Fault {
	if settings.Get("disableAllHooks").Bool() {
		return []provider.Fault{{Problem: "disableAllHooks is set, so no hook runs", Cure: "remove disableAllHooks from the settings"}}
	}
	return nil
}
