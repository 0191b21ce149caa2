// Package powershell restates a PowerShell or cmd.exe command as the Bash command that has the same effect on files, so that one
// reader and one set of rules serve all three. The result is only ever parsed, and never run.
//
// A cmdlet becomes its Unix counterpart, as Remove-Item becomes rm. Control flow is reduced to "this may run", and a value that
// cannot be worked out becomes a variable that is not set. Nothing here performs I/O.
package powershell

import (
	"slices"
	"strings"
)

const (
	// MaxBytes is how much of a script is read.
	MaxBytes   = 256 << 10
	maxNesting = 100
	// mayRun is a condition that runs no command, and whose outcome the Bash reader does not know.
	mayRun = "[[ $ps_condition ]]"
)

// Script is a restated command.
type Script struct {
	Bash string
	// Broken says that part of the text is malformed, and Cut that part was left unread because it is too long or too deep.
	Broken, Cut bool
}

// ToBash restates a PowerShell script, as far as it can be made out.
func ToBash(script string) Script {
	p := &parser{text: typography.Replace(script[:min(len(script), MaxBytes)]), cut: len(script) > MaxBytes}
	bash := p.statements(0).text
	return Script{bash, p.broken, p.cut}
}

// typography undoes the dashes and quotes of a word processor, which PowerShell takes for the plain ones.
var typography = strings.NewReplacer(
	"–", "-", "—", "-", "‘", "'", "’", "'", "“", `"`, "”", `"`, "\r\n", "\n", "\r", "\n", "\u00a0", " ",
)

// parser reads and restates in one pass. It never backs up further than one word, so its time is linear.
type parser struct {
	text        string
	at          int
	depth       int
	broken, cut bool
	// hoisted are the commands that the present statement runs on the side, such as those in a script block.
	hoisted []string
}

// code is restated text, with what it is known to put out.
type code struct {
	text   string
	output value
}

// statements reads up to and including closer, or with 0 to the end.
func (p *parser) statements(closer byte) code {
	if p.depth++; p.depth > maxNesting {
		p.at, p.cut = len(p.text), true
	}
	outer := p.hoisted
	defer func() { p.depth, p.hoisted = p.depth-1, outer }()
	var lines []string
	var output value
	for count := 0; ; count++ {
		p.skip(" \t\n;")
		if p.at == len(p.text) {
			p.broken = p.broken || closer != 0
			break
		}
		if closer != 0 && p.take(string(closer)) {
			break
		}
		start := p.at
		p.hoisted = nil
		statement := p.statement()
		lines = append(append(lines, p.hoisted...), statement.text)
		if output = statement.output; count > 0 {
			output = nil
		}
		if p.at == start {
			p.at, p.broken = p.at+1, true
		}
	}
	return code{strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), output}
}

const (
	// blockKeywords are followed by conditions, types and blocks.
	blockKeywords = "if elseif else while until for do try catch finally trap begin process end clean param"
	// flowKeywords may be followed by a pipeline.
	flowKeywords = "return throw exit break continue"
)

func (p *parser) statement() code {
	keyword := strings.ToLower(p.ahead(isCommandByte))
	switch {
	case keyword == "foreach":
		p.at += len(keyword)
		return p.foreach()
	case keyword == "switch":
		p.at += len(keyword)
		return p.switchClauses()
	case listed("function filter class enum", keyword):
		p.until("({")
		return code{text: "(" + p.clauses() + "\n)"}
	case listed(blockKeywords, keyword):
		p.at += len(keyword)
		return code{text: p.clauses()}
	case listed(flowKeywords, keyword):
		p.at += len(keyword)
	}
	return p.chain()
}

// clauses reads the conditions of a keyword, and the block that ends them.
func (p *parser) clauses() string {
	var lines []string
	for {
		p.skip(" \t\n,")
		switch {
		case p.take("("):
			lines = append(lines, p.statements(')').text)
		case p.peek() == '[' && len(lines) == 0:
			p.typeName()
		case p.take("{"):
			return strings.Join(append(lines, perhaps(p.statements('}').text)), "\n")
		default:
			return strings.Join(append(lines, mayRun), "\n")
		}
	}
}

func perhaps(body string) string { return "if " + mayRun + "; then " + nonEmpty(body) + "\nfi" }

func nonEmpty(body string) string {
	if strings.TrimSpace(body) == "" {
		return mayRun
	}
	return body
}

func loop(variable string, items value, body string) string {
	return "for " + variable + " in " + items.orUnknown().bash() + "; do " + nonEmpty(body) + "\ndone"
}

func (p *parser) foreach() code {
	p.skip(" \t\n")
	if !p.take("(") {
		p.broken = true
		return code{}
	}
	p.skip(" \t\n")
	variable := p.variableName()
	p.skip(" \t\n")
	p.run(isNameByte) // This is the word "in".
	items := p.valueOf(p.statements(')'))
	return code{text: loop(variable, items, p.clauses())}
}

func (p *parser) switchClauses() code {
	p.until("({")
	var lines []string
	if p.take("(") {
		lines = append(lines, p.statements(')').text)
	}
	p.skip(" \t\n")
	if !p.take("{") {
		p.broken = true
	}
	for p.skip(" \t\n;"); p.at < len(p.text) && !p.take("}"); p.skip(" \t\n;") {
		// A label is read like a block is: whatever it runs is hoisted.
		p.progress(func() { p.argument() })
	}
	return code{text: strings.Join(lines, "\n")}
}

// chain reads pipelines that are joined by && and ||.
func (p *parser) chain() code {
	first := p.pipeline()
	var rest strings.Builder
	for p.skip(" \t"); strings.HasPrefix(p.rest(), "&&") || strings.HasPrefix(p.rest(), "||"); p.skip(" \t") {
		rest.WriteString(" " + p.rest()[:2] + " ")
		p.at += 2
		p.skip(" \t\n")
		rest.WriteString(nonEmpty(p.pipeline().text))
	}
	p.take("&")
	if rest.Len() == 0 {
		return first
	}
	return code{text: nonEmpty(first.text) + rest.String()}
}

func (p *parser) pipeline() code {
	p.skip(" \t")
	if variable, operator := p.assignment(); operator != "" {
		return p.assign(variable, operator)
	}
	var stages []string
	var output value
	for {
		stage := p.stage(output, len(stages) > 0)
		// Output that is passed on is repeated in the text, which must not grow without bound.
		if output = stage.output; output.size() > maxKnownBytes {
			output = nil
		}
		stages = append(stages, nonEmpty(stage.text))
		if !p.pipe() {
			return code{strings.Join(stages, " | "), output}
		}
	}
}

// pipe takes a |, which may also begin the next line.
func (p *parser) pipe() bool {
	start := p.at
	p.skip(" \t\n")
	if p.peek() != '|' || strings.HasPrefix(p.rest(), "||") {
		p.at = start
		return false
	}
	p.at++
	p.skip(" \t\n")
	return true
}

// assignment takes the left side of an assignment to a variable. The operator is empty if there is none.
func (p *parser) assignment() (variable, operator string) {
	start, broken := p.at, p.broken
	if p.peek() == '[' {
		p.typeName()
		p.skip(" \t")
	}
	if p.peek() == '$' {
		variable = p.variableName()
		p.skip(" \t")
		for _, operator := range [...]string{"=", "+=", "-=", "*=", "/=", "%=", "??="} {
			if p.take(operator) {
				return variable, operator
			}
		}
	}
	p.at, p.broken = start, broken
	return "", ""
}

func (p *parser) assign(variable, operator string) code {
	right := p.valueOf(p.nestedStatement())
	if operator != "=" {
		right = unknown(right)
	}
	if len(right) == 1 {
		return code{text: variable + "=" + right.bash()}
	}
	return code{text: variable + "=(" + right.bash() + ")"}
}

// nestedStatement reads the right side of an =.
func (p *parser) nestedStatement() code {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxNesting {
		p.at, p.cut = len(p.text), true
		return code{}
	}
	p.skip(" \t\n")
	return p.statement()
}

// valueOf gives what some code puts out, and sees to it that the code's commands are still listed.
func (p *parser) valueOf(c code) value {
	switch {
	case c.output == nil:
		return value{{{text: `"$(` + "\n" + nonEmpty(c.text) + "\n" + `)"`, expands: true}}}
	case c.text != echo(c.output):
		p.hoisted = append(p.hoisted, c.text)
	}
	return c.output
}

func echo(v value) string { return "echo " + v.bash() }

func listed(list, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(" "+list+" ", " "+name+" ")
}
