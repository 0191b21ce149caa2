package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/harness/harness/cmd/internal/show"
)

// The help is wrapped to the terminal, within these bounds.
const narrowestHelp, usualHelp, widestHelp = 60, 80, 100

// addHelp adds the commands help and completion, and has every command's help fit the terminal.
func (a *app) addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			requireSubcommand(cmd)
		case "help":
			cmd.Args = namesCommand
		}
	}
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		s := a.screen(a.stdout)
		drawHelp(s, cmd)
		_ = s.Flush() // There is nobody left to tell.
	})
}

// requireSubcommand is for a command that only holds others. Left alone, it would answer a mistyped one with its help, and succeed.
func requireSubcommand(cmd *cobra.Command) {
	cmd.Args, cmd.RunE = exactly(0), func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

func namesCommand(help *cobra.Command, path []string) error {
	found, rest, err := help.Root().Find(path)
	if err == nil && len(rest) > 0 {
		return unknownCommand(found, rest[0])
	}
	return err
}

func drawHelp(s *show.Screen, cmd *cobra.Command) {
	width := min(max(cmp.Or(s.Width(), usualHelp), narrowestHelp), widestHelp)
	section := func(title string, lines ...string) {
		if body := strings.TrimRight(strings.Join(lines, "\n"), "\n"); body != "" {
			s.Linef("\n%s\n%s", title, body)
		}
	}
	s.Linef("%s", reflow(cmp.Or(cmd.Long, cmd.Short), width))
	var usage []string
	if cmd.Runnable() {
		usage = append(usage, "  "+cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		usage = append(usage, "  "+cmd.CommandPath()+" COMMAND")
	}
	section("Usage:", usage...)
	section("Examples:", examples(cmd)...)
	for _, group := range append(slices.Clip(cmd.Groups()), &cobra.Group{Title: "Commands:"}) {
		var lines []string
		for _, child := range cmd.Commands() {
			if child.GroupID == group.ID && !child.Hidden {
				lines = append(lines, show.Wrap(fmt.Sprintf("  %-*s ", child.NamePadding(), child.Name()), child.Short, width))
			}
		}
		section(group.Title, lines...)
	}
	section("Flags:", cmd.LocalFlags().FlagUsagesWrapped(width))
	section("Global flags:", cmd.InheritedFlags().FlagUsagesWrapped(width))
	if cmd.HasAvailableSubCommands() {
		s.Linef("\n`%s COMMAND --help` says more.", cmd.CommandPath())
	}
}

// reflow wraps each paragraph anew. One whose lines hold a term, two spaces and its meaning stays a list.
func reflow(text string, width int) string {
	paragraphs := strings.Split(strings.TrimSpace(text), "\n\n")
	for i, paragraph := range paragraphs {
		switch {
		case strings.Contains(paragraph, "\t"): // A command to copy.
		case strings.Contains(paragraph, "  "):
			lines := strings.Split(paragraph, "\n")
			for n, line := range lines {
				_, meaning, _ := strings.Cut(line, "  ")
				meaning = cmp.Or(strings.TrimLeft(meaning, " "), line)
				lines[n] = show.Wrap(strings.TrimSuffix(line, meaning), meaning, width)
			}
			paragraphs[i] = strings.Join(lines, "\n")
		default:
			paragraphs[i] = show.Wrap("", paragraph, width)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// examples are a command's own, or else the first of each of its children's and those of its parent's that run it.
func examples(cmd *cobra.Command) (lines []string) {
	if cmd.Example != "" {
		return []string{cmd.Example}
	}
	for _, child := range cmd.Commands() {
		if first, _, _ := strings.Cut(child.Example, "\n"); first != "" {
			lines = append(lines, first)
		}
	}
	if cmd.HasParent() {
		for line := range strings.SplitSeq(cmd.Parent().Example, "\n") {
			if strings.Contains(line+" ", cmd.CommandPath()+" ") {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
