package shell

import (
	"slices"
	"strings"
)

// language says how a shell or an interpreter is given its program.
type language struct {
	shell  bool
	inline string // options whose value is the program
	valued string // other options that take a value
	named  string // options that name a program kept elsewhere, or run none
	joins  bool   // every argument is program text
	// standsIn is a subcommand that precedes the program, as in `deno run -`.
	standsIn string
}

// inlineCode is the program that a command line hands to an interpreter.
type inlineCode struct {
	text      string
	from      Span
	onStdin   bool
	arguments []field
}

func languageOf(program string) *language {
	if program == "." {
		return &language{shell: true}
	}
	switch strings.TrimRight(program, "0123456789.") {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh":
		return &language{shell: true, valued: "-o -O --rcfile --init-file", named: "-n --version --help"}
	case "source":
		return &language{shell: true}
	case "eval":
		return &language{shell: true, joins: true}
	case "su":
		return &language{shell: true, inline: "-c --command", valued: "-s -g --shell"}
	case "python", "pypy":
		return &language{inline: "-c", valued: "-W -X -m", named: "-m -V --version"}
	case "node", "nodejs", "tsx", "ts-node":
		return &language{inline: "-e -p -pe --eval --print", valued: "-r --require --import --loader --input-type", named: "-v -c --version --check --test"}
	case "deno", "bun":
		return &language{inline: "-e --eval", named: "--version", standsIn: "run"}
	case "perl":
		return &language{inline: "-e -E", valued: "-I -M -m", named: "-v -c"}
	case "ruby":
		return &language{inline: "-e", valued: "-I -r -C", named: "-v -c --version"}
	case "php":
		return &language{inline: "-r -R", valued: "-d -c -f -S", named: "-f -l -v -S"}
	case "lua", "luajit", "Rscript", "osascript", "julia":
		return &language{inline: "-e", valued: "-l", named: "-v --version"}
	}
	return nil
}

// program finds the program among args or on stdin, and returns the other arguments.
func (l *language) program(args []field, stdin stream) (*inlineCode, []field) {
	if l.joins {
		return codeOf(joinFields(args)), nil
	}
	if len(args) > 0 && l.standsIn != "" && args[0].Text == l.standsIn {
		code, rest := (&language{inline: l.inline}).program(args[1:], stdin)
		return code, append(args[:1:1], rest...)
	}
	if l.inline != "" {
		if code, rest := l.inlineProgram(args); code != nil {
			return code, rest
		}
	}
	given := Syntax{Valued: l.valued, Ordered: true}.Split(words(args))
	operands := args[len(args)-len(given.Operands):]
	switch {
	case given.Has(l.named):
		return &inlineCode{}, args
	case l.shell && given.Has("-c") && len(operands) > 0:
		code := codeOf(operands[0])
		code.arguments = operands[min(2, len(operands)):]
		return code, args[:len(args)-len(operands)]
	case len(operands) == 0, l.shell && (given.Has("-s") || l.inline != ""), Listed("- /dev/stdin /dev/fd/0", operands[0].Text),
		!l.shell && slices.Contains(args[:len(args)-len(operands)], literal("--")):
		return &inlineCode{text: stdin.text, from: stdin.from, onStdin: true}, args
	case operands[0].Text == pipeFile:
		return &inlineCode{text: operands[0].data, from: operands[0].from}, args
	}
	return &inlineCode{}, args
}

// inlineProgram takes the values of options such as -c and -e out of args.
func (l *language) inlineProgram(args []field) (*inlineCode, []field) {
	options := Syntax{Valued: l.inline + " " + l.valued}
	var pieces, rest []field
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if len(arg.Text) < 2 || arg.Text[0] != '-' {
			if l.shell { // su takes the user first
				rest = append(rest, arg)
				continue
			}
			rest = append(rest, args[i:]...)
			break
		}
		given, wantsNext := options.appendOptions(nil, arg.Word)
		if len(given) == 0 {
			continue
		}
		last := given[len(given)-1]
		value := field{Word: last.Value, from: arg.from}
		taken := args[i : i+1]
		if wantsNext && i+1 < len(args) {
			value, taken = args[i+1], args[i:i+2]
			i++
		}
		switch {
		case Listed(l.inline, last.Name):
			pieces = append(pieces, value)
			rest = append(rest, literal(strings.TrimSuffix(arg.Text, last.Value.Text)))
		case Listed(l.named, last.Name):
			return nil, nil
		default:
			rest = append(rest, taken...)
		}
	}
	if pieces == nil {
		return nil, nil
	}
	return codeOf(joinFields(pieces)), rest
}

func codeOf(program field) *inlineCode {
	if program.data != "" {
		return &inlineCode{text: program.data, from: program.from}
	}
	return &inlineCode{text: program.Text, from: program.from}
}
