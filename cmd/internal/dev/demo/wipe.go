package main

import (
	"errors"
	"fmt"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

// wipeSession names the one session that is not from the recording, since its command has to run for real.
const wipeSession = "wipe"

// wipe plays a turn in which an agent throws away the person's uncommitted work.
func wipe(home *rig.Sandbox) error {
	const command = "git reset -q --hard && git clean -qfdx"
	fmt.Printf("\nNow a made-up session runs `%s` over uncommitted work.\n", command)
	hook := func(event, fields string) error {
		payload := fmt.Sprintf(`{"session_id":%q,"cwd":%q,"hook_event_name":%q%s}`, wipeSession, home.Repo, event, fields)
		_, err := home.Hook("claude", payload)
		return err
	}
	sh := func(script string) error {
		_, err := home.Output("sh", "-c", script)
		return err
	}
	call := fmt.Sprintf(`,"tool_name":"Bash","tool_input":{"command":%q},"tool_use_id":"wipe"`, command)
	return errors.Join(
		sh("echo '// Round to whole cents.' >> cart/cart.go && echo PORT=8080 > .env"),
		hook("UserPromptSubmit", `,"prompt":"Start over"`),
		hook("PreToolUse", call), sh(command), hook("PostToolUse", call+`,"tool_response":{}`),
		hook("Stop", ""), hook("SessionEnd", `,"reason":"exit"`),
	)
}
