package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

func measureSessionStart(b *bench) error {
	home, err := b.home()
	if err != nil {
		return err
	}
	memories := b.scaled(10_000, 100)
	sessions := b.scaled(1000, 10)
	if err := rememberMany(home, memories); err != nil {
		return err
	}
	for i := range sessions {
		if err := pastSession(home, i); err != nil {
			return err
		}
	}
	started := 0
	start := func() string {
		started++
		return payload(home.Repo, fmt.Sprint("heir-", started), "SessionStart", `"source":"startup"`)
	}
	// The reply must show that both were consulted.
	for _, want := range []string{"keeps its prices in table", "FAIL: TestTotal"} {
		if err := piped(home, start, want, "harness-hook", "claude")(); err != nil {
			return err
		}
	}
	times, err := interleave(b.scaled(200, 5), piped(home, start, "handoff from", "harness-hook", "claude"), b.hook(home))
	if err != nil {
		return err
	}
	title := fmt.Sprintf("Session start with %d memories and %d past sessions, against an ordinary hook", memories, sessions)
	b.atMost(title, times[0].median(), times[1].median(), 10)
	return nil
}

func rememberMany(home *rig.Sandbox, count int) error {
	var notes strings.Builder
	for i := range count {
		fmt.Fprintf(&notes, "- Region %d keeps its prices in table %d, which the nightly job fills\n", i, i*7)
	}
	file := filepath.Join(home.Home, "notes.md")
	if err := os.WriteFile(file, []byte(notes.String()), 0o600); err != nil {
		return err
	}
	return command(home, "0 already known", "harness", "memory", "import", file)()
}

// pastSession records a session that edits a file, sees a test fail, and ends.
func pastSession(home *rig.Sandbox, n int) error {
	for _, hook := range [][2]string{
		{"SessionStart", `"source":"startup"`},
		{"UserPromptSubmit", fmt.Sprintf(`"prompt":"Make the total of cart %d include the tax"`, n)},
		{"PostToolUse", fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":"cart%d.go","content":"package cart"},"tool_response":{}`, n)},
		{"PostToolUseFailure", `"tool_name":"Bash","tool_input":{"command":"go test ./..."},"error":"Exit code 1\n--- FAIL: TestTotal"`},
		{"SessionEnd", `"reason":"other"`},
	} {
		input := func() string { return payload(home.Repo, fmt.Sprint("past-", n), hook[0], hook[1]) }
		if err := piped(home, input, "{", "harness-hook", "claude")(); err != nil {
			return err
		}
	}
	return nil
}
