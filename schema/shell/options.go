package shell

import "strings"

// Syntax describes a program's options well enough to find its operands.
type Syntax struct {
	// Valued lists the options that take a value, as in "-o --output".
	Valued string
	// Ordered ends the options at the first operand, as a wrapper's do.
	Ordered bool
}

// Option is one option, with its dashes. Bundled letters are listed one by one.
type Option struct {
	Name  string
	Value Word
}

// Arguments is an argument list split into options and operands.
type Arguments struct {
	Options  []Option
	Operands []Word
}

// Split reads args as getopt would.
func (s Syntax) Split(args []Word) Arguments {
	var out Arguments
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.Text == "--" {
			out.Operands = append(out.Operands, args[i+1:]...)
			break
		}
		if len(arg.Text) < 2 || arg.Text[0] != '-' {
			if s.Ordered {
				out.Operands = args[i:]
				break
			}
			out.Operands = append(out.Operands, arg)
			continue
		}
		var wantsNext bool
		out.Options, wantsNext = s.appendOptions(out.Options, arg)
		if wantsNext && i+1 < len(args) {
			i++
			out.Options[len(out.Options)-1].Value = args[i]
		}
	}
	return out
}

func (s Syntax) appendOptions(options []Option, arg Word) (_ []Option, wantsNext bool) {
	if arg.Text[1] == '-' || Listed(s.Valued, arg.Text) {
		name, value, attached := strings.Cut(arg.Text, "=")
		return append(options, Option{name, Word{value, arg.State}}), !attached && Listed(s.Valued, name)
	}
	for at := 1; at < len(arg.Text) && arg.Text[at] != '$'; at++ {
		name := "-" + arg.Text[at:at+1]
		if Listed(s.Valued, name) {
			value := arg.Text[at+1:]
			return append(options, Option{name, Word{value, arg.State}}), value == ""
		}
		options = append(options, Option{Name: name})
	}
	return options, false
}

// Has reports whether any of the space-separated options was given.
func (a Arguments) Has(names string) bool {
	for _, option := range a.Options {
		if Listed(names, option.Name) {
			return true
		}
	}
	return false
}

// Values returns the values given to any of the space-separated options.
func (a Arguments) Values(names string) []Word {
	var values []Word
	for _, option := range a.Options {
		if Listed(names, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Subcommand splits the arguments of a program such as git into the options
// that precede its subcommand, the subcommand, and what follows it.
func (c *Command) Subcommand() (global Arguments, name string, rest []Word) {
	global = Syntax{Valued: globalOptions(c.Program), Ordered: true}.Split(c.Args)
	if len(global.Operands) == 0 {
		return global, "", nil
	}
	return global, global.Operands[0].Text, global.Operands[1:]
}

func globalOptions(program string) string {
	switch program {
	case "git":
		return "-C -c --git-dir --work-tree --namespace --config-env"
	case "gh":
		return "-R --repo"
	case "go", "cargo":
		return "-C --config --color -Z"
	case "make":
		return "-C -f --directory --file"
	case "npm", "pnpm", "yarn", "bun":
		return "-C -F --prefix --dir --cwd --filter --workspace"
	case "docker", "podman":
		return "-H -c --host --context --config"
	case "kubectl", "helm":
		return "-n --namespace --context --kubeconfig"
	case "systemctl":
		return "-H -M -t -p -n -o --host --machine --type --property --state --message --when"
	}
	return ""
}
