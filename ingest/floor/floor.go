// Package floor holds the rules that no configuration can switch off.
//
// It guards against an agent's accidents and shortcuts, and is no sandbox. It
// reads only the recorded structure of a command and the recorded site.
package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// The ids of the floor's rules.
const (
	OutsideDestruction    = "outside-project-destruction"
	UnprovableDestruction = "unprovable-destruction"
	SecretAccess          = "secret-access"
	HistoryRewrite        = "history-rewrite"
	MachineControl        = "machine-control"
	UnprovableExecution   = "unprovable-execution"
	PolicyWrite           = "policy-surface-write"
	WiringTamper          = "wiring-tamper"
)

// Finding is the floor's objection to an action. The zero Finding is none.
type Finding = schema.Ruling

// Judge returns the floor's first objection to a shell command, which may be
// nil, or to the targets of a file tool.
func Judge(script *shell.Script, site *schema.Site) Finding {
	if site == nil {
		return Finding{}
	}
	if site.Ruling != nil {
		return *site.Ruling
	}
	s := survey(site)
	for _, target := range site.Targets {
		if finding := s.judgeTarget(target); finding.Rule != "" {
			return finding
		}
	}
	if script == nil {
		return Finding{}
	}
	rules := []func(command) Finding{
		s.tampering, operatorCommand, s.destruction, s.disclosure, metadataAccess,
		forcedPush, machineControl, downloadsOf(script).execution,
	}
	for i := range script.Commands {
		c := command{&script.Commands[i], script.DirOf(&script.Commands[i])}
		for _, rule := range rules {
			if finding := rule(c); finding.Rule != "" {
				return finding
			}
		}
	}
	if script.Suspect != "" {
		return Finding{
			Rule: UnprovableDestruction, Verdict: schema.Ask,
			Evidence: "Part of this command cannot be parsed, and that part holds " + Quote(script.Suspect) + ".",
			Route:    "Fix its quoting, or split it into simpler commands.",
		}
	}
	return Finding{}
}

func (s *site) judgeTarget(target schema.Target) Finding {
	path := shell.Word{Text: target.Path}
	if !target.Writes && strings.ContainsAny(target.Path, "*?") {
		path.State = shell.Glob
	}
	if target.Writes {
		if finding := s.protect(path, "This would change", false); finding.Rule != "" {
			return finding
		}
	}
	if target.Shows && s.isSecret(path) {
		return secretShown("This", path)
	}
	return Finding{}
}

// command is a command with the directory that it runs in.
type command struct {
	*shell.Command
	dir shell.Word
}

func (c command) split(valued string) shell.Arguments {
	return shell.Syntax{Valued: valued}.Split(c.Args)
}

func (c command) name() string {
	if c.Program == "" {
		return "This command"
	}
	return Quote(c.Program)
}

// git returns a git command's subcommand, and the rest as a command in the directory that -C names.
func (c command) git() (string, command) {
	global, sub, rest := c.Subcommand()
	dir := c.dir
	for _, next := range global.Values("-C --work-tree") {
		dir = next.In(dir)
	}
	return sub, command{&shell.Command{Program: "git " + sub, Args: rest}, dir}
}

func deny(rule, evidence, route string) Finding {
	return Finding{Rule: rule, Verdict: schema.Deny, Evidence: evidence, Route: route}
}

// Quote sets a path or a command in a sentence, cut short if it is long.
func Quote(text string) string {
	const longest = 200
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return "`" + strings.ReplaceAll(text, "/**/", "/") + "`"
}

func hasArg(args []shell.Word, texts string) bool {
	return slices.ContainsFunc(args, func(arg shell.Word) bool { return shell.Listed(texts, arg.Text) })
}

func last(words []shell.Word) []shell.Word { return words[max(0, len(words)-1):] }

func afterFirst(words []shell.Word) []shell.Word { return words[min(1, len(words)):] }
