package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// FromOutside reports whether a tool's result is content that somebody else wrote.
// The operator may name further tools and commands whose results are.
func FromOutside(e *schema.Event, extraTools, extraCommands []string) bool {
	tool, script := e.Facts.Tool, e.Text.Shell
	if tool == nil {
		return false
	}
	isThisTool := func(name string) bool { return strings.EqualFold(name, tool.Name) }
	if tool.Class == schema.ToolWeb || tool.Class == schema.ToolMCP || slices.ContainsFunc(extraTools, isThisTool) {
		return true
	}
	return script != nil && (slices.ContainsFunc(script.Commands, readsOutside) || slices.ContainsFunc(extraCommands, script.Runs))
}

func readsOutside(c shell.Command) bool {
	if c.Program != "gh" {
		return Downloads(&c)
	}
	_, group, rest := c.Subcommand()
	switch group {
	case "api", "search":
		return true
	case "auth":
		return false
	}
	return len(rest) > 0 && shell.Listed("view list diff checks status", rest[0].Text)
}
