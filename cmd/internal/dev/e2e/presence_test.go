//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// askingHook stands in for harness-hook. A headless client never asks, so this says that it does before each deploy.
const askingHook = `payload=$(cat)
printf %s "$payload" | harness-hook "$1"
case $payload in *deploy*) ;; *) exit ;; esac
case $payload in *PreToolUse*|*BeforeTool*) ;; *) exit ;; esac
printf %s "$payload" | node -e '
	const p = JSON.parse(require("fs").readFileSync(0, "utf8"));
	const asking = p.hook_event_name === "PreToolUse"
		? {hook_event_name: "PermissionRequest", tool_use_id: undefined}
		: {hook_event_name: "Notification", notification_type: "ToolPermission", details: p.tool_input};
	console.log(JSON.stringify({...p, ...asking}));
' | harness-hook "$1" > /dev/null
harness presence > ~/asked
`

// No hook tells of an approval, so this rests on how each client starts its commands.
func TestASessionIsWorkingOnceItsApprovedCommandRuns(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		w.Setup()
		wrapper := filepath.Join(w.Home, "asking-hook.sh")
		w.Put(wrapper, askingHook)
		for _, file := range []string{".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"} {
			file = filepath.Join(w.Home, file)
			w.Put(file, strings.ReplaceAll(w.File(file), filepath.Join(w.Bin, "harness-hook"), "sh "+wrapper))
		}
		w.Put("deploy.sh", "harness presence > ~/running\n")
		w.Run(client, "Ship it", rig.Shell(`sh deploy.sh 'the shop' | cat`), rig.Say("Done."))

		for file, state := range map[string]string{"asked": "waiting", "running": "working"} {
			if got := w.File(filepath.Join(w.Home, file)); !strings.Contains(got, state) {
				t.Errorf("%s: want %s, got\n%s", file, state, got)
			}
		}
		w.CheckReplay()
	})
}
