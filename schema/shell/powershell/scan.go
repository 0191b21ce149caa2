package powershell

import "strings"

func (p *parser) rest() string { return p.text[p.at:] }

// peek gives 0 at the end.
func (p *parser) peek() byte {
	if p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) sees(bytes string) bool {
	return p.at < len(p.text) && strings.IndexByte(bytes, p.peek()) >= 0
}

func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

// ahead returns the bytes of one class that come next, and run takes them.
func (p *parser) ahead(class func(byte) bool) string {
	end := p.at
	for end < len(p.text) && class(p.text[end]) {
		end++
	}
	return p.text[p.at:end]
}

func (p *parser) run(class func(byte) bool) string {
	text := p.ahead(class)
	p.at += len(text)
	return text
}

func (p *parser) until(stops string) string {
	return p.run(func(b byte) bool { return strings.IndexByte(stops, b) < 0 })
}

// through takes the text up to an ending that must come, and returns it without the ending.
func (p *parser) through(ending string) string {
	text, _, found := strings.Cut(p.rest(), ending)
	p.at += len(text)
	p.take(ending)
	p.broken = p.broken || !found
	return text
}

// skip passes over the given bytes, comments and continued lines.
func (p *parser) skip(bytes string) {
	for {
		switch {
		case p.sees(bytes):
			p.at++
		case p.take("`\n"):
		case p.take("<#"):
			p.through("#>")
		case p.peek() == '#':
			p.until("\n")
		default:
			return
		}
	}
}

// progress runs one step of a loop, and passes over a byte that the step could not take.
func (p *parser) progress(step func()) {
	start := p.at
	if step(); p.at == start && p.at < len(p.text) {
		p.at, p.broken = p.at+1, true
	}
}

func (p *parser) atEndOfStage() bool { return p.at == len(p.text) || p.sees("\n;|)}&") }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isNameByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' || b >= 0x80 }

const wordEnds = " \t\n;|&(){},"

func isCommandByte(b byte) bool { return strings.IndexByte(wordEnds, b) < 0 }

// typeName takes a name in brackets, and gives it in lower case without its namespace.
func (p *parser) typeName() string {
	start := p.at
	for open := 0; p.at < len(p.text); {
		switch p.at++; p.text[p.at-1] {
		case '[':
			open++
		case ']':
			if open--; open == 0 {
				name := strings.ToLower(p.text[start+1 : p.at-1])
				return name[strings.LastIndexByte(name, '.')+1:]
			}
		}
	}
	p.broken = true
	return ""
}

// variableName takes a variable, and gives its name in Bash. PowerShell's own are kept apart from those of the environment.
func (p *parser) variableName() string {
	p.take("$")
	var name string
	if p.take("{") {
		name = p.through("}")
	} else if name = p.run(isNameByte); listed("env script global local private using", strings.ToLower(name)) && p.take(":") {
		name += ":" + p.run(isNameByte)
	}
	name = strings.ToLower(name)
	scope, name, scoped := strings.Cut(name, ":")
	if !scoped {
		scope, name = "", scope
	}
	name = strings.Map(func(r rune) rune {
		if r < 0x80 && isNameByte(byte(r)) {
			return r
		}
		return '_'
	}, name)
	switch {
	case name == "home", scope == "env" && name == "userprofile":
		return "HOME"
	case name == "pwd":
		return "PWD"
	case scope == "env" && listed("temp tmp", name):
		return "TMPDIR"
	case scope == "env" && name != "" && !isDigit(name[0]):
		return strings.ToUpper(name)
	case name == "psitem":
		return currentItem
	}
	return "ps_" + name
}

// currentItem is the Bash name of $_.
const currentItem = "ps__"
