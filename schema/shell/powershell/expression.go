package powershell

import "strings"

// expression reads operands and operators up to the end of a stage, or to one of stops.
// Only + and the comma are worked out.
func (p *parser) expression(stops string) value {
	var list, operands value
	known, adds := true, false
	for p.skip(" \t"); !p.atEndOfStage() && !p.sees(stops) && !p.atRedirect(); p.skip(" \t") {
		switch {
		case p.take(","):
			list, operands = append(list, operands...), nil
			p.skip(" \t\n")
		case p.take("="):
			operands, known = append(operands, p.valueOf(p.nestedStatement())...), false
		case p.sees("+-*/%!?:.<"):
			adds = p.peek() == '+'
			known = known && adds
			p.at++
			p.run(isLetter)
			if !p.take("+") && !p.take("-") {
				p.skip(" \t\n")
			}
		default:
			var operand value
			p.progress(func() { operand = p.operand() })
			if adds && len(operands) == 1 && len(operand) == 1 {
				operands = value{append(operands[0], operand[0]...)}
			} else {
				operands = append(operands, operand...)
			}
			adds = false
		}
	}
	if list = append(list, operands...); !known {
		return unknown(list)
	}
	return list
}

// operand reads one value, with the members and indexes that follow it.
func (p *parser) operand() value {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxNesting {
		p.at, p.cut = len(p.text), true
	}
	switch {
	case p.take("$("), p.take("@("), p.take("("):
		return p.members(p.valueOf(p.statements(')')), "")
	case p.take("@{"):
		return p.table()
	case p.take("{"):
		p.hoisted = append(p.hoisted, perhaps(p.statements('}').text))
		return p.members(unknown(), "")
	case p.take("@'\n"):
		p.at--
		return value{literal(strings.TrimPrefix(p.through("\n'@"), "\n"))}
	case p.take("@\"\n"):
		p.at--
		return value{p.expanding("\n\"@")}
	case p.sees(`'"`):
		return p.members(value{p.quoted()}, "")
	case p.peek() == '$':
		return p.members(value{p.reference()}, "")
	case p.peek() == '[':
		return p.typed()
	}
	if text := p.run(isNameByte); text != "" {
		return value{literal(text)}
	}
	return nil
}

// typed reads a static member of a type, or a cast.
func (p *parser) typed() value {
	name := p.typeName()
	if strings.HasPrefix(p.rest(), "::") {
		return p.members(unknown(), name)
	}
	if p.skip(" \t"); p.atEndOfStage() {
		return unknown()
	}
	return p.operand()
}

func (p *parser) table() value {
	var entries []value
	for p.skip(" \t\n;"); !p.take("}"); p.skip(" \t\n;") {
		if p.at == len(p.text) {
			p.broken = true
			break
		}
		p.progress(func() { entries = append(entries, p.expression("")) })
	}
	return unknown(entries...)
}

func (p *parser) reference() word {
	if p.take("$?") || p.take("$$") || p.take("$^") {
		return unknown()[0]
	}
	switch name := p.variableName(); name {
	case "ps_":
		return literal("$")
	case "ps_null":
		return literal("/dev/null")
	case "ps_true", "ps_false":
		return literal(strings.TrimPrefix(name, "ps_"))
	default:
		return variable(name)
	}
}

func (p *parser) quoted() word {
	if p.take(`"`) {
		return p.expanding(`"`)
	}
	var text strings.Builder
	for p.take("'") {
		if text.WriteString(p.through("'")); p.peek() == '\'' {
			text.WriteByte('\'')
		}
	}
	return literal(text.String())
}

// expanding reads a string in which variables and $(…) are expanded, up to and including its ending.
func (p *parser) expanding(ending string) word {
	w := word{}
	for {
		if text := p.until("$`" + ending[:1]); text != "" {
			w = append(w, piece{text: text})
		}
		switch {
		case p.at == len(p.text):
			p.broken = true
			return w
		case ending == `"` && p.take(`""`):
			w = append(w, piece{text: `"`})
		case p.take(ending):
			return w
		default:
			w = append(w, p.special()...)
		}
	}
}

// special reads an escape, a variable, a $(…) or else one byte.
func (p *parser) special() word {
	switch {
	case p.take("$("):
		inner := p.valueOf(p.statements(')'))
		if len(inner) != 1 {
			inner = unknown(inner)
		}
		return inner[0]
	case p.peek() == '$':
		return p.reference()
	case p.take("`n"):
		return literal("\n")
	case p.take("`t"):
		return literal("\t")
	}
	if p.take("`"); p.at == len(p.text) {
		return nil
	}
	p.at++
	return literal(p.text[p.at-1 : p.at])
}

// members follows the properties, methods and indexes of a value, or of the named type.
func (p *parser) members(of value, typeName string) value {
	for count := 0; ; count++ {
		start := p.at
		switch {
		case count > maxNesting:
			p.broken = true
			return of
		case p.take("["):
			of = unknown(of, p.arguments("]"))
			continue
		case !p.take("::") && !p.take("."):
			return of
		}
		name := strings.ToLower(p.run(isNameByte))
		switch {
		case name == "":
			p.at = start
			return of
		case p.take("("):
			of = p.method(of, typeName+"."+name, p.arguments(")"))
		case !listed("fullname path pspath providerpath content", name):
			of = unknown(of)
		}
		typeName = ""
	}
}

func (p *parser) arguments(closer string) (all value) {
	for p.skip(" \t\n"); !p.take(closer); p.skip(" \t\n") {
		if p.at == len(p.text) {
			p.broken = true
			break
		}
		p.progress(func() { all = append(all, p.expression(closer)...) })
	}
	return all
}

// method restates the .NET methods that touch files or the network. name is "type.method", or ".method" on a value.
func (p *parser) method(on value, name string, args value) value {
	first := args[:min(1, len(args))]
	runs := func(command string) value {
		result := p.valueOf(code{text: command})
		return append(value{}, append(result[0], unknown(on, args[len(first):])[0]...))
	}
	switch {
	case listed("file.delete directory.delete", name):
		return runs("rm -r -- " + first.bash())
	case name == ".delete":
		return p.valueOf(code{text: "rm -r -- " + on.bash()})
	case strings.HasPrefix(name, "file.read"):
		return runs("cat -- " + first.bash())
	case strings.HasPrefix(name, "file.write"):
		return runs("tee -- " + first.bash())
	case strings.HasPrefix(name, "file.append"):
		return runs("tee -a -- " + first.bash())
	case listed(".downloadstring .downloaddata .getstringasync", name):
		return runs("curl " + first.bash())
	case name == "scriptblock.create", name == "path.getfullpath":
		return args
	case name == "path.gettemppath":
		return value{append(variable("TMPDIR"), piece{text: "/"})}
	case name == "path.combine":
		return joinPaths(args)
	case listed(".tostring .trim", name) && len(args) == 0:
		return on
	}
	return unknown(on, args)
}

func joinPaths(parts value) value {
	var path word
	for i, part := range parts {
		if i > 0 {
			path = append(path, piece{text: "/"})
		}
		path = append(path, part...)
	}
	return value{path}
}
