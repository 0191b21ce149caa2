package floor

import (
	"path"
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

// verb is a row in a table of what a tool can be told to do.
type verb struct {
	// words are the first operands. Each may give alternatives, as in rm|delete-*, and ... stands for any number of others.
	words string
	// with lists options of which one must be given, and unless those of which none may be. Either may spell out a value.
	with, unless string
	// loses says what would be lost.
	loses string
}

// line is a tool's arguments, in the loose form that suits tools of every style of option.
type line struct {
	words   []string
	options []string // each as -name, or as -name=value
}

// lineOf splits arguments. valued lists the options whose value may be the next argument.
func lineOf(args []shell.Word, valued string) (l line) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case len(text) < 2 || text[0] != '-':
			l.words = append(l.words, text)
		case shell.Listed(valued, text) && i+1 < len(args):
			i++
			l.options = append(l.options, text+"="+args[i].Text)
		default:
			l.options = append(l.options, text)
		}
	}
	return l
}

// has reports whether one of the listed options is switched on, perhaps in a bundle such as -fv.
func (l line) has(list string) bool {
	return slices.ContainsFunc(l.options, func(option string) bool {
		name, value, _ := strings.Cut(option, "=")
		if shell.Listed(list, option) || (shell.Listed(list, name) && !shell.Listed("false none", value)) {
			return true
		}
		bundled := len(name) <= len("-abc") && !strings.HasPrefix(name, "--")
		return bundled && strings.ContainsFunc(name[1:], func(letter rune) bool { return shell.Listed(list, "-"+string(letter)) })
	})
}

// value returns the last value given to one of the listed options.
func (l line) value(list string) string {
	for _, option := range slices.Backward(l.options) {
		if name, value, _ := strings.Cut(option, "="); shell.Listed(list, name) {
			return value
		}
	}
	return ""
}

// rehearses reports whether the tool would only say what it would do.
func (l line) rehearses() bool {
	const dryRuns = "--dry-run -dry-run --dryrun --what-if --preview-only --generate-cli-skeleton --help -help"
	return l.has(dryRuns) || slices.Contains(l.words, "help") || slices.Equal(l.options, []string{"-h"})
}

// find returns the first of the verbs that the line would carry out.
func (l line) find(verbs []verb) (verb, bool) {
	for _, v := range verbs {
		if startsWith(l.words, strings.Fields(v.words)) && (v.with == "" || l.has(v.with)) && !l.has(v.unless) {
			return v, !l.rehearses()
		}
	}
	return verb{}, false
}

func startsWith(words, patterns []string) bool {
	if len(patterns) == 0 {
		return true
	}
	if patterns[0] == "..." {
		for skip := range words {
			if startsWith(words[skip:], patterns[1:]) {
				return true
			}
		}
		return false
	}
	return len(words) > 0 && matchesOne(patterns[0], words[0]) && startsWith(words[1:], patterns[1:])
}

// matchesOne holds a word to alternatives such as rm|delete-*, in which a final * stands for any rest.
func matchesOne(alternatives, word string) bool {
	for pattern := range strings.SplitSeq(alternatives, "|") {
		if prefix, open := strings.CutSuffix(pattern, "*"); word == pattern || (open && strings.HasPrefix(word, prefix)) {
			return true
		}
	}
	return false
}

// launched returns the command that a package runner, a loader of variables or a container starts, and any other command as it is.
func launched(c command) command {
	args := c.Args
	switch c.Program {
	case "npx", "bunx", "pnpx", "uvx":
	case "npm", "pnpm", "yarn", "bun":
		_, sub, rest := c.Subcommand()
		if shell.Listed("exec dlx x", sub) {
			args = rest
		} else if c.Program == "npm" || !shell.Listed("rimraf cdk prisma wrangler serverless supabase", sub) {
			return c
		}
	case "aws-vault", "doppler", "op", "dotenv", "dotenvx", "infisical", "mise", "direnv":
		at := slices.Index(args, shell.Word{Text: "--"})
		if at < 0 {
			return c
		}
		args = args[at+1:]
	case "docker", "podman", "docker-compose":
		// A database client in a container can reach the same servers as one outside.
		at := slices.IndexFunc(args, func(arg shell.Word) bool { return shell.Listed("psql mysql redis-cli mongosh dropdb", arg.Text) })
		if at < 0 {
			return c
		}
		args = args[at:]
	default:
		return c
	}
	run := shell.Syntax{Valued: "-p --package --from", Ordered: true}.Split(args).Operands
	if len(run) == 0 {
		return c
	}
	inner := *c.Command
	inner.Program, _, _ = strings.Cut(path.Base(run[0].Text), "@")
	inner.Args = run[1:]
	if shell.Listed(shell.DatabaseClients, inner.Program) {
		inner.Statement = shell.LossyStatement(inner.Args)
	}
	return command{&inner, c.dir}
}
