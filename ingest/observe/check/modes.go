package check

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// asksOnly lists the options with which any program describes, lists or waits, and gives no verdict.
const asksOnly = "--help -h --version --watch --watchAll --init --showConfig --print-config --show-config --show-settings --show-files " +
	"--list -list --listTests --list-tests --list-suites --list-groups --listFilesOnly --show-only " +
	"--collect-only --collectonly --co --fixtures --markers --setup-plan --setup-only --dry-run --dry --dryRun"

// checksNothing recognises a dry run, a listing and a request for help.
func checksNothing(program string, args []string) bool {
	given := func(options string) bool { return hasAny(args, options) }
	valued := func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return shell.Listed("--dry-run --dry -list --show-only --graph", name) && value != "false"
	}
	if given(asksOnly) || slices.ContainsFunc(args, valued) {
		return true
	}
	switch program {
	case "make", "gmake":
		return makeOptions(args).Has("-n -q -t -v --just-print --recon --question --touch")
	case "just", "task", "mise", "rake":
		return hasAny(leadingOptions(args), "-n -T --show --summary --status --tasks")
	case "go", "ninja":
		return given("-n") || (program == "ninja" && given("-t"))
	case "gradle", "gradlew":
		return given("-m help")
	case "tox", "nox":
		return given("-l -a list config devenv --listenvs --listenvs-all --list-sessions --showconfig --notest --install-only")
	case "ctest":
		return given("-N")
	case "dotnet":
		return given("-t")
	case "tsc":
		return given("-v")
	case "vitest", "cargo", "swift":
		// Further on, the word would be the name of a test.
		at := slices.Index(args, "list")
		return at == 0 || (at == 1 && (program == "swift" || args[0] == "nextest"))
	}
	return false
}

// runsSeveral recognises a run over several packages or targets, whose output may go on after one of them has failed.
func runsSeveral(program string, args []string) bool {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i], _, _ = strings.Cut(arg, "=")
	}
	given := func(options string) bool { return hasAny(names, options) }
	repeated := func(options string) bool {
		return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !shell.Listed(options, name) })) > 1
	}
	switch program {
	case "npm":
		return given("--workspaces -ws --ws") || repeated("-w --workspace")
	case "pnpm", "bun", "yarn", "deno":
		picksMany := slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsAny(arg, "*{") || strings.Contains(arg, "...") })
		return given("-r --recursive recursive workspaces --workspaces") || repeated("--filter -F") || (given("--filter -F") && picksMany)
	case "make", "gmake":
		return makeOptions(args).Has("-k -i --keep-going --ignore-errors")
	case "go":
		packages := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.HasPrefix(arg, "./") })
		return len(packages) > 1 || slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(arg, "...") })
	case "cargo":
		return given("--workspace --all --no-fail-fast") || repeated("-p --package")
	}
	return shell.Listed("tox nox lerna turbo nx melos", program)
}

func hasAny(args []string, options string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return shell.Listed(options, arg) })
}

// leadingOptions returns what comes before a runner's task. What follows is the task's own.
func leadingOptions(args []string) []string {
	task := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "run" })
	if task < 0 {
		return args
	}
	return args[:task]
}

// makeOptions takes bundled letters apart, as in `make -nk`.
func makeOptions(args []string) shell.Arguments {
	words := make([]shell.Word, len(args))
	for i, arg := range args {
		words[i].Text = arg
	}
	return shell.Syntax{Valued: "-C -f -I -o -W -O"}.Split(words)
}
