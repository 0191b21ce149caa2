package powershell

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// argument is one argument of a command.
type argument struct {
	value value
	// parameter is set, in lower case, for an unquoted -Name. attached is what follows its colon.
	parameter string
	attached  value
	// block is set for a script block, whose value is then nil.
	block *code
}

// stage reads one element of a pipeline. input is what the one before is known to put out.
func (p *parser) stage(input value, piped bool) code {
	if p.atExpression() {
		v := p.expression("")
		return code{echo(v) + p.redirects(), v}
	}
	if p.take("&") || p.take(". ") {
		p.skip(" \t")
	}
	var args []argument
	var redirects strings.Builder
	for p.skip(" \t"); !p.atEndOfStage(); p.skip(" \t") {
		if p.atRedirect() {
			redirects.WriteString(p.redirects())
		} else {
			p.progress(func() { args = append(args, p.listArgument()) })
		}
	}
	if len(args) == 0 {
		return code{text: redirects.String()}
	}
	if piped {
		input = input.orUnknown()
	}
	command := p.restate(args[0], args[1:], input)
	command.text = nonEmpty(command.text) + redirects.String()
	return command
}

func (p *parser) atExpression() bool {
	if isDigit(p.peek()) {
		// 7z is a program.
		return !strings.ContainsFunc(p.ahead(isNameByte), func(r rune) bool { return r > '9' })
	}
	return p.sees(`$'"([{@-+!,`)
}

func (p *parser) atRedirect() bool {
	return p.peek() == '>' || p.sees("123456*") && strings.HasPrefix(p.rest()[1:], ">")
}

func (p *parser) redirects() string {
	var out strings.Builder
	for p.skip(" \t"); p.atRedirect(); p.skip(" \t") {
		p.through(">")
		operator := " > "
		if p.take(">") {
			operator = " >> "
		}
		if p.take("&") {
			p.run(isDigit)
			continue
		}
		p.skip(" \t")
		out.WriteString(operator + p.argument().orUnknown()[0].bash())
	}
	return out.String()
}

// listArgument reads a parameter, a script block, or values with commas between them.
func (p *parser) listArgument() argument {
	if p.take("{") {
		return argument{block: new(p.statements('}'))}
	}
	if name := p.ahead(func(b byte) bool { return isCommandByte(b) && b != ':' }); len(name) > 1 && name[0] == '-' && isLetter(name[1]) {
		parameter := strings.ToLower(name[1:])
		if !strings.HasPrefix(p.rest()[len(name):], ":") {
			return argument{value: p.list(), parameter: parameter}
		}
		p.at += len(name) + 1
		p.skip(" \t")
		attached := p.list()
		return argument{value: joined(value{literal(name)}, ":", attached), parameter: parameter, attached: attached}
	}
	return argument{value: p.list()}
}

func (p *parser) list() value {
	all := p.argument()
	for p.skip(" \t"); p.take(","); p.skip(" \t") {
		p.skip(" \t\n")
		all = append(all, p.argument()...)
	}
	return all
}

// argument reads one value as a command takes it: a bare word is a string.
func (p *parser) argument() value {
	var w word
	switch {
	case p.sees("({"), strings.HasPrefix(p.rest(), "@("), strings.HasPrefix(p.rest(), "@{"):
		return p.operand()
	case strings.HasPrefix(p.rest(), "@'\n"), strings.HasPrefix(p.rest(), "@\"\n"):
		return p.operand()
	case p.sees(`$'"`):
		start := p.operand()
		if len(start) != 1 {
			return start
		}
		w = start[0]
	case p.peek() == '@' && len(p.rest()) > 1 && isLetter(p.rest()[1]) && !strings.Contains(p.ahead(isCommandByte), "/"):
		// Splatting takes the arguments from a variable.
		p.run(isCommandByte)
		return unknown()
	}
	for p.at < len(p.text) && isCommandByte(p.peek()) {
		switch {
		case p.sees(`'"`):
			w = append(w, p.quoted()...)
		case strings.HasPrefix(p.rest(), "`\n"):
			return value{w}
		case p.sees("$`"):
			w = append(w, p.special()...)
		default:
			w = append(w, piece{text: p.until(wordEnds + "'\"$`")})
		}
	}
	if w == nil {
		return nil
	}
	return value{w}
}

// restate gives a command in Bash. One that is no known cmdlet keeps its arguments as they are.
func (p *parser) restate(command argument, args []argument, input value) code {
	if command.block != nil {
		return code{text: "{ " + nonEmpty(command.block.text) + "\n}"}
	}
	program := command.value.orUnknown()[0]
	name, _ := program.text()
	if c, known := findCmdlet(strings.ToLower(name)); known {
		return c.restate(p.bind(c, name, args, input))
	}
	if name != "" && !strings.ContainsAny(name, `/\`) {
		// PowerShell finds a program whatever its case.
		program = literal(strings.ToLower(name))
	}
	words := value{program}
	for _, arg := range args {
		if arg.block != nil && listed("pwsh powershell", strings.TrimSuffix(strings.ToLower(name), ".exe")) {
			return code{text: "(" + nonEmpty(arg.block.text) + "\n)"}
		} else if arg.block != nil {
			p.hoisted = append(p.hoisted, perhaps(arg.block.text))
		}
		words = append(words, arg.value...)
	}
	return code{text: words.bash()}
}

// call is a cmdlet's arguments by the full names of its parameters.
type call struct {
	given  map[string]value
	blocks []code
	// input is nil unless something is piped in.
	input value
}

func (c call) has(parameter string) bool { return c.given[parameter] != nil }

// paths are what the cmdlet acts on: its Path, its LiteralPath or else its input.
func (c call) paths() value {
	if c.has("path") || c.has("literalpath") {
		return append(append(value{}, c.given["path"]...), c.given["literalpath"]...)
	}
	return c.input
}

// bind gives each argument to its parameter, as PowerShell does: by any prefix of its name, or else by position.
func (p *parser) bind(c cmdlet, name string, args []argument, input value) call {
	bound := call{given: map[string]value{}, input: input}
	var positional []value
	for i := 0; i < len(args); i++ {
		arg := args[i]
		parameter, valued := c.parameter(arg.parameter, !strings.Contains(name, "-"))
		text, _ := arg.value.orUnknown()[0].text()
		switch {
		case arg.block != nil && c.runsBlocks:
			bound.blocks = append(bound.blocks, *arg.block)
		case arg.block != nil:
			p.hoisted = append(p.hoisted, perhaps(arg.block.text))
		case arg.parameter == "" && strings.HasPrefix(text, "--"):
		case arg.parameter == "":
			positional = append(positional, arg.value)
		case arg.attached != nil:
			if setting, _ := arg.attached[0].text(); valued || setting == "true" {
				bound.given[parameter] = arg.attached
			}
		case valued && i+1 < len(args) && args[i+1].block == nil && args[i+1].parameter == "":
			i++
			bound.given[parameter] = args[i].value
		default:
			bound.given[parameter] = value{}
		}
	}
	var last string
	for parameter := range strings.FieldsSeq(c.positional) {
		taken := bound.has(parameter) || parameter == "path" && bound.has("literalpath")
		if last = parameter; !taken && len(positional) > 0 {
			bound.given[parameter], positional = positional[0], positional[1:]
		}
	}
	// Outside Windows, names such as rm and cat are the system's programs, which take any number of operands.
	for _, more := range positional {
		bound.given[last] = append(bound.given[last], more...)
	}
	for _, parameter := range slices.Sorted(maps.Keys(bound.given)) {
		if runs := unknown(bound.given[parameter]); strings.Contains(runs.bash(), "$(") && !c.keepsValues {
			p.hoisted = append(p.hoisted, "ps_="+runs.bash())
		}
	}
	return bound
}

const (
	commonValued = "erroraction warningaction informationaction progressaction errorvariable warningvariable informationvariable " +
		"outvariable outbuffer pipelinevariable literalpath filter include exclude credential encoding stream"
	commonSwitches = "recurse force whatif confirm verbose debug passthru"
)

// parameter finds the parameter that a prefix stands for. One that is not known is taken for a switch.
// So is a single letter after a short name, as in `rm -f`, which outside Windows is an option of the system's program.
func (c cmdlet) parameter(prefix string, shortName bool) (name string, valued bool) {
	if prefix == "" {
		return "", false
	}
	prefix = cmp.Or(parameterAlias(prefix), prefix)
	lists := []string{c.positional, c.valued, commonValued, commonSwitches}
	if shortName && len(prefix) == 1 {
		lists = []string{c.positional, "", "", commonSwitches}
	}
	for i, list := range lists {
		for parameter := range strings.FieldsSeq(list) {
			if strings.HasPrefix(parameter, prefix) {
				return parameter, i < len(lists)-1
			}
		}
	}
	return prefix, false
}

func parameterAlias(name string) string {
	switch name {
	case "lp", "pspath":
		return "literalpath"
	case "ea", "wa", "ev", "wv", "ov", "pv":
		return "erroraction" // All that matters of these is that they take a value.
	case "wi":
		return "whatif"
	case "filepath":
		return "path"
	case "first", "head", "last":
		return "tail"
	case "args":
		return "argumentlist"
	}
	return ""
}
