package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// ParseRule reads the operator rule in rules/NAME.md: front matter between two "---" lines, then
// the body. A malformed rule has Problems and no Rule.
func ParseRule(layer Layer, name string, data []byte) File {
	p := ruleParser{File: File{Layer: layer, Name: RulesDir + "/" + name + ".md"}, rule: Rule{Name: name, Layer: layer}}
	if text, ok := p.decodeText(data); ok {
		p.parse(strings.Split(text, "\n"))
	}
	if len(p.Problems) == 0 {
		p.Rule = &p.rule
	}
	return p.withHash()
}

// RuleName gives the name of the rule in a file, if the file's name ends in ".md" in either case.
func RuleName(file string) (name string, isRule bool) {
	extension := path.Ext(file)
	return strings.TrimSuffix(file, extension), strings.EqualFold(extension, ".md")
}

// ruleParser reads the front matter line by line. It is the part of YAML that a rule needs, and
// unlike YAML it lets a glob or a command stand unquoted in any position.
type ruleParser struct {
	File
	rule Rule
	// keys are those met so far.
	keys   []string
	line   string
	number int
}

func (p *ruleParser) parse(lines []string) {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	open := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if open < 0 || !isFence(lines[open]) {
		p.fault(max(open, 0)+1, 1, `a rule starts with front matter between two "---" lines`)
		return
	}
	length := slices.IndexFunc(lines[open+1:], isFence)
	if length < 0 {
		p.fault(open+1, 1, `the front matter has no closing "---" line`)
		return
	}
	for i, line := range lines[open+1 : open+1+length] {
		p.line, p.number = line, open+i+2
		p.entry(withoutComment(line))
	}
	for _, needed := range []string{"on", "require", "otherwise"} {
		if !slices.Contains(p.keys, needed) {
			p.fault(open+1, 1, fmt.Sprintf("the front matter lacks %q", needed))
		}
	}
	if len(p.Problems) == 0 && len(p.rule.Require) == 0 {
		p.fault(open+1, 1, "require lists no proof")
	}
	p.rule.Body = strings.TrimSpace(strings.Join(lines[open+length+2:], "\n"))
}

// reject records a problem at the given part of the current line.
func (p *ruleParser) reject(part, message string) {
	before, _, _ := strings.Cut(p.line, part)
	p.fault(p.number, utf8.RuneCountInString(before)+1, fmt.Sprintf("%s (found %q)", message, brief(part)))
}

func (p *ruleParser) entry(line string) {
	if line == "" {
		return
	}
	if item, isItem := strings.CutPrefix(line, "-"); isItem && len(p.keys) > 0 && p.keys[len(p.keys)-1] == "require" {
		p.proof(item)
		return
	}
	name, value, found := strings.Cut(line, ":")
	if name = strings.TrimSpace(name); !found {
		p.reject(line, `expected "key: value"`)
		return
	}
	if slices.Contains(p.keys, name) {
		p.reject(name, "the key is given twice")
	}
	p.keys = append(p.keys, name)
	switch value = unquoted(value); name {
	case "on":
		p.trigger(value)
	case "require":
		p.proofs(value)
	case "otherwise":
		if p.rule.Otherwise = Severity(value); !slices.Contains([]Severity{Deny, Ask, FollowUp, Warn}, p.rule.Otherwise) {
			p.reject(value, "otherwise must be deny, ask, follow-up or warn")
		}
	case "enabled":
		if p.Disabled = strings.EqualFold(value, "false"); !p.Disabled && !strings.EqualFold(value, "true") {
			p.reject(value, "enabled must be true or false")
		}
	default:
		p.reject(name, "the keys are on, require, otherwise and enabled")
	}
}

func (p *ruleParser) trigger(text string) {
	kind, arg, rest := splitCall(text)
	p.rule.On = Trigger{Kind: TriggerKind(kind), Arg: arg}
	bare := slices.Contains([]TriggerKind{OnPROpen, OnCommit, OnPush, OnStop}, TriggerKind(text))
	called := slices.Contains([]TriggerKind{OnTool, OnCommand}, p.rule.On.Kind) && arg != "" && rest == ""
	if !bare && !called {
		p.reject(text, "on must be pr-open, commit, push, stop, tool(NAME) or command(PHRASE)")
	}
}

// proofs reads what follows "require:" on its own line: nothing, one proof, or a list in brackets.
func (p *ruleParser) proofs(text string) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	for strings.TrimSpace(text) != "" {
		end := outsideParens(text, ",")
		p.proof(text[:end])
		text = strings.TrimPrefix(text[end:], ",")
	}
}

func (p *ruleParser) proof(text string) {
	text = unquoted(text)
	kind, arg, rest := splitCall(text)
	since := strings.ToLower(strings.Join(strings.Fields(rest), " "))
	proof := Proof{Kind: ProofKind(kind), Arg: arg, SinceSession: since == "since session"}
	switch {
	case arg == "" || !slices.Contains([]ProofKind{ProofSubagent, ProofCommand, ProofGate, ProofFile}, proof.Kind):
		p.reject(text, "a proof is subagent(TYPE), command(PHRASE), gate(NAME) or file(GLOB)")
	case since != "" && since != "since head" && !proof.SinceSession:
		p.reject(rest, `a proof may end with "since HEAD" or "since session"`)
	case proof.Kind == ProofFile && !doublestar.ValidatePattern(arg):
		p.reject(arg, "the glob is malformed")
	default:
		p.rule.Require = append(p.rule.Require, proof)
	}
}

// splitCall takes "kind(arg) rest" apart. Without parentheses, all of text is the kind.
func splitCall(text string) (kind, arg, rest string) {
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return text, "", ""
	}
	return strings.TrimSpace(text[:open]), unquoted(text[open+1 : end]), strings.TrimSpace(text[end+1:])
}

// outsideParens returns the index of the first mark that no parentheses enclose, or len(text).
func outsideParens(text, mark string) int {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		case depth <= 0 && strings.HasPrefix(text[i:], mark):
			return i
		}
	}
	return len(text)
}

func withoutComment(line string) string {
	line = " " + line
	return strings.TrimSpace(line[:min(outsideParens(line, " #"), outsideParens(line, "\t#"))])
}

func unquoted(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') &&
		strings.IndexByte(text[1:last], text[0]) < 0 {
		return strings.TrimSpace(text[1:last])
	}
	return text
}
