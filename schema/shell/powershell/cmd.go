package powershell

import (
	"slices"
	"strings"
)

// CmdToBash restates a command line of cmd.exe.
func CmdToBash(line string) Script {
	p := &parser{text: line[:min(len(line), MaxBytes)]}
	var out strings.Builder
	for p.at < len(p.text) {
		var words value
		var redirects strings.Builder
		for p.run(isCmdSpace); p.at < len(p.text) && !p.sees("&|\n()"); p.run(isCmdSpace) {
			if !p.atRedirect() && p.peek() != '<' {
				words = append(words, p.cmdWord())
				continue
			}
			p.run(func(b byte) bool { return b != '>' && b != '<' })
			operator := p.run(func(b byte) bool { return b == '>' || b == '<' })
			if p.take("&") {
				p.run(isDigit)
				continue
			}
			p.run(isCmdSpace)
			if target := p.cmdWord().bash(); !strings.EqualFold(target, "'nul'") {
				redirects.WriteString(" " + operator[:min(2, len(operator))] + " " + target)
			}
		}
		out.WriteString(nonEmpty(cmdCommand(words)) + redirects.String())
		if p.run(func(b byte) bool { return strings.IndexByte("&|\n()", b) >= 0 }) == "|" && p.at < len(p.text) {
			out.WriteString(" |")
		}
		out.WriteString("\n")
	}
	return Script{Bash: out.String(), Cut: len(line) > MaxBytes}
}

func isCmdSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }

func (p *parser) cmdWord() word {
	w, quoted := word{}, false
	for p.at < len(p.text) && (quoted || !p.sees(" \t\r\n&|()<>")) {
		switch {
		case p.take(`"`):
			quoted = !quoted
		case p.take("%"):
			name := p.run(isNameByte)
			p.take("%")
			if strings.EqualFold(name, "cd") {
				name = "pwd"
			}
			w = append(w, (&parser{text: "$env:" + name}).reference()...)
		default:
			if !quoted && len(p.rest()) > 1 {
				p.take("^")
			}
			start := p.at
			p.at++
			p.until(" \t\r\n&|()<>\"%^")
			w = append(w, piece{text: p.text[start:p.at]})
		}
	}
	return w
}

func cmdCommand(words value) string {
	lower := func(i int) string {
		if i >= len(words) {
			return ""
		}
		text, _ := words[i].text()
		return strings.ToLower(strings.TrimPrefix(text, "@"))
	}
	for listed("if not exist defined errorlevel else call do", lower(0)) {
		if listed("exist defined errorlevel", lower(0)) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	if len(words) == 0 || lower(0) == "rem" {
		return ""
	}
	program := cmdCounterpart(lower(0))
	if program == "" {
		return words.bash()
	}
	// A switch is a slash and a letter, such as /s or /a:h. Git Bash doubles the slash.
	return program + " " + slices.DeleteFunc(slices.Clone(words[1:]), func(w word) bool {
		text, _ := w.text()
		name, _, _ := strings.Cut(strings.TrimLeft(text, "/"), ":")
		return strings.HasPrefix(text, "/") && (len(name) == 1 || strings.EqualFold(name, "s/q") || strings.EqualFold(name, "q/s"))
	}).bash()
}

func cmdCounterpart(command string) string {
	switch command {
	case "del", "erase":
		return "rm -f --"
	case "rd", "rmdir":
		return "rm -rf --"
	case "type", "more":
		return "cat"
	case "copy", "xcopy":
		return "cp"
	case "move", "ren", "rename":
		return "mv"
	case "cd", "chdir":
		return "cd"
	case "dir":
		return "ls"
	case "findstr":
		return "grep"
	case "format":
		return "wipefs --all " + unknown().bash()
	}
	return ""
}
