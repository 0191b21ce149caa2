package floor

import (
	"slices"

	"github.com/harness/harness/schema/shell"
)

// operatorCommands change policy, keys, trust, wiring, budgets, sync or the record itself.
const operatorCommands = "pause resume grind mode init gate allow setup uninstall repair backup restore forget undo"

// openSubcommands lists what an agent may run in each group that also holds
// the operator's commands. A subcommand that is added later starts out refused.
func openSubcommands(group string) (open string, guarded bool) {
	switch group {
	case "policy":
		return "show schema check", true
	case "keys", "trust", "subscribers", "hub":
		return "list", true
	case "sync", "daemon":
		return "status", true
	case "budget":
		return "show", true
	case "prices":
		return "list lookup", true
	case "content":
		return "", true
	case "capsule":
		return "create preview inspect resume", true
	case "memory":
		return "add list search show supersede export import", true
	case "lessons":
		return "add list show", true
	}
	return "", false
}

// OperatorOnly reports whether the arguments of `harness` name something that only the operator may run.
func OperatorOnly(args []shell.Word) bool {
	given := shell.Syntax{Valued: "--project --at"}.Split(args)
	if len(given.Operands) == 0 || given.Has("-h --help") {
		return false
	}
	group := given.Operands[0].Text
	open, guarded := openSubcommands(group)
	switch {
	case given.Has("--dry-run") && shell.Listed("setup uninstall", group):
		return false
	case shell.Listed(operatorCommands, group), given.Has("--insecure-skip-verify"):
		return true
	case group == "lessons" && given.Has("--global") && hasArg(args, "add"):
		return true
	case !guarded:
		return false
	case len(given.Operands) > 1:
		return !shell.Listed(open, given.Operands[1].Text)
	}
	setsLimit := func(o shell.Option) bool { return !shell.Listed("--json --project --at", o.Name) }
	return group == "budget" && slices.ContainsFunc(given.Options, setsLimit)
}

func operatorCommand(c command) Finding {
	if c.Program != "harness" || !OperatorOnly(c.Args) {
		return Finding{}
	}
	return deny(PolicyWrite,
		Quote(c.String())+" changes how harness supervises this session, so only the operator may run it.",
		"Tell the operator what you need. `harness status`, `harness why` and `harness policy show` are open to you.")
}
