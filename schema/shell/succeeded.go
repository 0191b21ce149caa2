package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxProvenBytes bounds the work, and the depth, of looking for what succeeded.
const maxProvenBytes = 4096

// Succeeded returns the commands that must have succeeded, given that the whole command line did.
// `go test | tail` and `go test || true` exit 0 whatever the tests do, so neither holds `go test`.
func Succeeded(command string) *Script {
	p := prover{script: new(Script)}
	p.line(command)
	return p.script
}

type prover struct {
	script            *Script
	errexit, pipefail bool
}

func (p prover) line(command string) {
	if len(command) > maxProvenBytes {
		return
	}
	if file, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err == nil {
		p.list(command, file.Stmts)
	}
}

func (p prover) list(text string, stmts []*syntax.Stmt) {
	for i, stmt := range stmts {
		binary, _ := stmt.Cmd.(*syntax.BinaryCmd)
		// `set -e` lets the left side of && fail, and then the right side never ran.
		if i == len(stmts)-1 || p.errexit && (binary == nil || binary.Op != syntax.AndStmt) {
			p.stmt(text, stmt)
		}
		p.heed(stmt)
	}
}

// heed follows the shell options that make more failures count.
func (p *prover) heed(stmt *syntax.Stmt) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) < 2 || call.Args[0].Lit() != "set" {
		return
	}
	on := false
	for _, arg := range call.Args[1:] {
		word := arg.Lit()
		isOption := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
		if isOption {
			on = word[0] == '-'
		}
		if word == "pipefail" {
			p.pipefail = on
		} else if word == "errexit" || isOption && strings.Contains(word, "e") {
			p.errexit = on
		}
	}
}

func (p prover) stmt(text string, stmt *syntax.Stmt) {
	if stmt == nil || stmt.Negated || stmt.Background {
		return
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.OrStmt {
			return
		}
		if cmd.Op == syntax.AndStmt || p.pipefail {
			p.stmt(text, cmd.X)
			p.heed(cmd.X)
		}
		p.stmt(text, cmd.Y)
	case *syntax.Subshell:
		p.list(text, cmd.Stmts)
	case *syntax.Block:
		p.list(text, cmd.Stmts)
	case *syntax.TimeClause:
		p.stmt(text, cmd.Stmt)
	case *syntax.CallExpr:
		p.call(text, cmd)
	}
}

func (p prover) call(text string, call *syntax.CallExpr) {
	var written, values []string
	for _, arg := range call.Args {
		// With no way to run anything, expanding fails on a substitution, whose exit code is lost anyway.
		value, err := "", error(nil)
		if !slices.ContainsFunc(arg.Parts, func(part syntax.WordPart) bool { _, is := part.(*syntax.ProcSubst); return is }) {
			value, err = expand.Literal(new(expand.Config), arg)
		}
		if err == nil && value != "" {
			written, values = append(written, text[arg.Pos().Offset():arg.End().Offset()]), append(values, value)
		}
	}
	for i, value := range values {
		inner := i+2 < len(values) && strings.HasPrefix(values[i+1], "-") && strings.HasSuffix(values[i+1], "c")
		if inner && slices.Contains([]string{"sh", "bash", "zsh", "dash"}, path.Base(value)) {
			prover{script: p.script, errexit: strings.Contains(values[i+1], "e")}.line(values[i+2])
			return
		}
	}
	if commands := Parse(strings.Join(written, " "), Place{}).Commands; len(commands) == 1 {
		p.script.Commands = append(p.script.Commands, commands[0])
	}
}
