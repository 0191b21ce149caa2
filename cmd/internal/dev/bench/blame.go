package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// measureBlame blames a file of 1,000 lines. Fifty sessions added ten lines each, and a person wrote the other half.
// The person's lines are the dear ones, since blame looks for each among the edits of all other files.
func measureBlame(b *bench) error {
	const name, sessions, linesEach = "blamed.go", 50, 10
	home, err := b.million()
	if err != nil {
		return err
	}
	var content string
	for n := range sessions {
		var byAgent, byPerson strings.Builder
		for i := range linesEach {
			fmt.Fprintf(&byAgent, "\ttotal += priceOf(item%d, region%d)\n", n, i)
			fmt.Fprintf(&byPerson, "\ttotal -= discountOn(item%d, region%d)\n", n, i)
		}
		content += byPerson.String()
		edit, err := json.Marshal(map[string]string{
			"file_path":  filepath.Join(home.Repo, name),
			"old_string": byPerson.String(), "new_string": byPerson.String() + byAgent.String(),
		})
		if err != nil {
			return err
		}
		content += byAgent.String()
		fields := fmt.Sprintf(`"tool_name":"Edit","tool_use_id":"edit","tool_input":%s,"tool_response":{}`, edit)
		if _, err := home.Hook("claude", payload(home.Repo, fmt.Sprint("blamed-", n), "PostToolUse", fields)); err != nil {
			return err
		}
		if _, err := home.Hook("claude", payload(home.Repo, fmt.Sprint("blamed-", n), "SessionEnd", `"reason":"other"`)); err != nil {
			return err
		}
	}
	if err := home.WriteFile(filepath.Join(home.Repo, name), content); err != nil {
		return err
	}
	blame := command(home.Sandbox, "Agents wrote 500 of 1,000 lines", "harness", "blame", name)
	times, err := interleave(b.scaled(50, 10), blame, b.hook(home.Sandbox))
	if err != nil {
		return err
	}
	b.atMost("Blame of 1,000 lines on "+home.title()+", against a hook", times[0].median(), times[1].median(), 100)
	return nil
}
