package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wrapper describes a program that runs the rest of its arguments as a command.
type wrapper struct {
	valued string // options that take a value
	inert  string // options with which it runs nothing
	chdir  string // options that name the command's directory
	script string // options whose value is a shell command
	verb   string // the subcommand with which it is a wrapper, as in `uv run`
	modes  string // subcommands that may come before the command, as in `rtk proxy`
	skip   int    // operands that come before the command
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "sudo":
		return wrapper{
			valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot --role --type --close-from --command-timeout",
			inert:  "-l -v -V -K -e --list --validate --version --edit", chdir: "-D --chdir",
		}, true
	case "doas":
		return wrapper{valued: "-u -C", inert: "-C"}, true
	case "env":
		return wrapper{valued: "-u -C -S -P --unset --chdir --split-string", chdir: "-C --chdir", script: "-S --split-string"}, true
	case "command":
		return wrapper{inert: "-v -V"}, true
	case "builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "noglob":
		return wrapper{}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "nice":
		return wrapper{valued: "-n --adjustment"}, true
	case "ionice":
		return wrapper{valued: "-c -n --class --classdata", inert: "-p -P -u"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e --input --output --error"}, true
	case "caffeinate":
		return wrapper{valued: "-t -w"}, true
	case "time":
		return wrapper{valued: "-f -o --format --output"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s -k --signal --kill-after", skip: 1}, true
	case "taskset", "chrt":
		return wrapper{inert: "-p", skip: 1}, true
	case "flock":
		return wrapper{valued: "-w -E --timeout --wait --conflict-exit-code", skip: 1}, true
	case "watch":
		return wrapper{valued: "-n --interval"}, true
	case "xargs":
		return wrapper{valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"}, true
	case "uv", "poetry", "pipenv", "pdm":
		return wrapper{
			verb: "run", chdir: "--directory", inert: "-m --module --script",
			valued: "-p -w --with --python --project --directory --extra --group --package --env-file --with-requirements",
		}, true
	case "rtk":
		return wrapper{modes: "proxy err test summary"}, true
	case "bundle":
		return wrapper{verb: "exec"}, true
	case "parallel":
		return wrapper{valued: "-a -d -I -j -n -P --jobs"}, true
	}
	return wrapper{}, false
}

// unwrap removes one wrapper from the front of a command, if it has one.
func (w *walker) unwrap(inv *invocation) bool {
	w.usualName(inv)
	program := programName(inv.argv[0].Word)
	spec, ok := wrapperOf(program)
	if !ok {
		return unwrapApple(inv)
	}
	names, args := []string{program}, inv.argv[1:]
	if spec.verb != "" {
		if len(args) == 0 || args[0].Text != spec.verb {
			return false
		}
		names, args = append(names, spec.verb), args[1:]
	}
	given := Syntax{Valued: spec.valued, Ordered: true}.Split(words(args))
	if spec.modes != "" && len(given.Operands) > 0 && Listed(spec.modes, given.Operands[0].Text) {
		given = Syntax{Ordered: true}.Split(given.Operands[1:])
	}
	if given.Has(spec.inert) || given.Has("--help --version") {
		return false
	}
	rest := inv.argv[min(len(inv.argv), len(inv.argv)-len(given.Operands)+spec.skip):]
	for ; len(rest) > 0; rest = rest[1:] {
		name, value, assigns := strings.Cut(rest[0].Text, "=")
		if assigns && syntax.ValidName(name) {
			assigned := field{Word: Word{value, rest[0].State}, from: rest[0].from}
			inv.env = append(inv.env, change{name, variable{values: []field{assigned}, isSet: true}})
			w.noteAssigned(name, assigned.Word)
		} else if rest[0].Text != "-" && rest[0].Text != "--" {
			break
		}
	}
	shell := []field{literal("sh"), literal("-c")}
	switch script := given.Values(spec.script); {
	case len(script) > 0:
		rest = append(shell, joinFields(append([]field{{Word: script[0]}}, rest...)))
	case len(rest) == 0 && Listed("sudo doas", program) && given.Has("-s -i --shell --login"):
		rest = shell[:1]
	case len(rest) == 0:
		return false
	case program == "watch":
		rest = append(shell, joinFields(rest))
	case program == "flock" && rest[0].Text == "-c":
		rest = append(shell, rest[1:]...)
	case program == "xargs" || program == "parallel":
		rest = w.withStdinArguments(rest, given)
	}
	for _, dir := range given.Values(spec.chdir) {
		inv.dir = clip(dir.In(inv.dir))
	}
	inv.argv, inv.wrappers = rest, slices.Concat(inv.wrappers, names)
	return true
}

func joinFields(fields []field) field {
	if len(fields) == 1 {
		return fields[0]
	}
	var out field
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i], out.State, out.from = f.Text, max(out.State, f.State), out.from.join(f.from)
	}
	out.Text = strings.Join(texts, " ")
	return out
}

// withStdinArguments gives the command of xargs the arguments that it will read.
func (w *walker) withStdinArguments(argv []field, given Arguments) []field {
	item, items := unknown("${stdin}", w.stdin.from), found(w.stdin.paths)
	if len(items) == 0 || given.Has("-a --arg-file") {
		items = []field{item}
	}
	w.stdin = stream{}
	marker := "{}"
	if named := given.Values("-I -J"); len(named) > 0 && named[0].Text != "" {
		marker = named[0].Text
	} else if !given.Has("-i --replace") {
		return slices.Concat(argv, items)
	}
	if len(items) == 1 {
		item = items[0]
	} else if at := slices.Index(argv, literal(marker)); at >= 0 {
		argv = slices.Concat(argv[:at], items, argv[at+1:])
	}
	return w.fill(argv, marker, item)
}

// fill puts item in place of each marker.
func (w *walker) fill(argv []field, marker string, item field) []field {
	out := slices.Clone(argv)
	for i, arg := range out {
		count := strings.Count(arg.Text, marker)
		switch {
		case count == 0:
		case arg.Text == marker:
			out[i] = item
		case w.spend(count * len(item.Text)):
			out[i].Word = Word{strings.ReplaceAll(arg.Text, marker, item.Text), max(arg.State, item.State)}
		default:
			out[i].State = Unknown
		}
	}
	return out
}
