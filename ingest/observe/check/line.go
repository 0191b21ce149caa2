package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/shell"
)

// maxCommandBytes bounds the work of taking a command line apart.
const maxCommandBytes = 64 << 10

// A commandLine is the commands of one call, joined as the shell joins their exit codes.
type commandLine struct {
	root          *node
	steps, checks []*step
}

// A joint says how a node's exit code follows from those of its parts.
type joint int

const (
	single   joint = iota // one command
	pipe                  // a | b
	and                   // a && b
	or                    // a || b
	sequence              // a; b
	detached              // its code says nothing of its parts: a loop, a substitution, a background job
)

type node struct {
	joint joint
	parts []*node
	step  *step
	// strict says that any part's failure is the whole's, under pipefail or errexit.
	strict bool
	// failed says that the node is known to have exited with a code other than 0.
	failed bool
}

// A step is one simple command, with what is learnt of it.
type step struct {
	command shell.Command
	// text is the command as it was written, without its redirects.
	text string
	dir  shell.Word
	// check is nil for a command that is none.
	check   *identity
	visible visibility
	// stashed says that the work was put aside while it ran, and unfinished that it was sent to the background.
	stashed, unfinished bool
	// redirected says that its output went to a file or a variable.
	redirected bool

	signs  []sign
	echoed []echo
	// succeeded says that it is known to have exited 0, and skipped that it never started.
	succeeded, skipped bool
	// doubted says that the output which speaks for it may be another check's.
	doubted bool
	// shared says that it stands for several checks of the line, of which one failed.
	shared bool
	result schema.CheckResult
}

// walker builds the tree. A copy of it is a subshell.
type walker struct {
	line              *commandLine
	text              string
	dir, previousDir  shell.Word
	errexit, pipefail bool
}

// parse returns nil for a command line that cannot be taken apart.
func parse(command, dir string) *commandLine {
	// Package shell survives text that is nested too deeply, so it looks first.
	if len(command) > maxCommandBytes || shell.Parse(command, shell.Place{}).Broken {
		return nil
	}
	line := new(commandLine)
	w := walker{line: line, dir: shell.Word{Text: dir}}
	line.root = w.source(strings.TrimPrefix(command, "\ufeff"))
	line.markStashed()
	for i, s := range line.steps {
		if s.redirected {
			// Whatever comes later may be what shows the file.
			s.visible.passThrough(keep(line.steps[i+1:], func(later *step) bool { return isFilter(later.command) }))
		}
	}
	return line
}

func (w walker) source(text string) *node {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return &node{joint: detached}
	}
	w.text = text
	return w.list(file.Stmts)
}

func (w *walker) list(stmts []*syntax.Stmt) *node {
	if len(stmts) == 0 {
		return &node{joint: detached}
	}
	list := &node{joint: sequence}
	for i, stmt := range stmts {
		wasStrict := w.errexit
		list.parts = append(list.parts, w.stmt(stmt))
		if w.errexit != wasStrict && i < len(stmts)-1 {
			list.parts = append(list.parts, w.list(stmts[i+1:]))
			list.strict = wasStrict
			return list
		}
	}
	list.strict = w.errexit
	return list
}

func (w *walker) stmt(stmt *syntax.Stmt) *node {
	first := len(w.line.steps)
	n := w.command(stmt.Cmd)
	for _, s := range w.line.steps[first:] {
		s.unfinished = s.unfinished || stmt.Background
		for _, r := range stmt.Redirs {
			toStdout := r.N == nil || r.N.Value == "1"
			switch r.Op {
			case syntax.DplOut:
				s.visible.stderr = s.visible.stderr || (!toStdout && r.Word.Lit() == "1")
			case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
				s.redirected = s.redirected || toStdout
			}
		}
	}
	if stmt.Background || stmt.Negated {
		return &node{joint: detached, parts: []*node{n}}
	}
	return n
}

func (w *walker) command(cmd syntax.Command) *node {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return w.call(cmd)
	case *syntax.BinaryCmd:
		return w.binary(cmd)
	case *syntax.Block:
		return w.list(cmd.Stmts)
	case *syntax.Subshell:
		inner := *w
		return inner.list(cmd.Stmts)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return w.stmt(cmd.Stmt)
		}
	case *syntax.IfClause:
		branches := &node{joint: and, parts: []*node{w.list(cmd.Cond), w.list(cmd.Then)}}
		if cmd.Else != nil && len(cmd.Else.Cond) == 0 {
			branches = &node{joint: or, parts: []*node{branches, w.list(cmd.Else.Then)}}
		} else if cmd.Else != nil {
			return &node{joint: detached, parts: []*node{branches, w.command(cmd.Else)}}
		}
		return &node{joint: detached, parts: []*node{branches}}
	case *syntax.ForClause:
		return &node{joint: detached, parts: []*node{w.repeated(cmd.Do)}}
	case *syntax.WhileClause:
		return &node{joint: detached, parts: []*node{w.repeated(cmd.Cond), w.repeated(cmd.Do)}}
	}
	return &node{joint: detached}
}

// repeated walks the body of a loop. What one round prints says nothing of the others, so its structure is dropped.
func (w *walker) repeated(stmts []*syntax.Stmt) *node {
	first := len(w.line.steps)
	w.list(stmts)
	for _, s := range w.line.steps[first:] {
		s.doubted = true
	}
	return &node{joint: detached}
}

func (w *walker) binary(cmd *syntax.BinaryCmd) *node {
	switch cmd.Op {
	case syntax.AndStmt:
		return &node{joint: and, parts: []*node{w.stmt(cmd.X), w.stmt(cmd.Y)}}
	case syntax.OrStmt:
		return &node{joint: or, parts: []*node{w.stmt(cmd.X), w.stmt(cmd.Y)}}
	}
	left, right := *w, *w
	first := len(w.line.steps)
	from := left.stmt(cmd.X)
	middle := len(w.line.steps)
	to := right.stmt(cmd.Y)
	for _, s := range w.line.steps[first:middle] {
		if s.check != nil {
			s.visible.stderr = s.visible.stderr || cmd.Op == syntax.PipeAll
			s.visible.passThrough(w.line.steps[middle:])
		}
	}
	return &node{joint: pipe, parts: []*node{from, to}, strict: w.pipefail}
}

func (w *walker) call(call *syntax.CallExpr) *node {
	if len(call.Args) == 0 {
		return w.assignments(call.Assigns)
	}
	if script, flags, found := innerShell(call.Args); found {
		inner := walker{line: w.line, dir: w.dir}
		inner.setOptions(flags)
		return inner.source(script)
	}
	s := &step{text: w.text[call.Pos().Offset():call.Args[len(call.Args)-1].End().Offset()], dir: w.dir}
	script := shell.Parse(s.text, shell.Place{Dir: w.dir.Text})
	if len(script.Commands) > 0 {
		// Substitutions are listed before the command that they are part of.
		s.command = script.Commands[len(script.Commands)-1]
	}
	w.line.steps = append(w.line.steps, s)
	switch args := s.command.Args; {
	case shell.Listed("cd pushd popd Set-Location", s.command.Program):
		w.changeDir(s)
	case s.command.Program == "set":
		w.setOptions(texts(args))
	default:
		if s.check = identify(s.command); s.check != nil {
			w.line.checks = append(w.line.checks, s)
		}
	}
	return &node{step: s}
}

func (w *walker) changeDir(s *step) {
	target := shell.Word{Text: "${HOME}", State: shell.Unknown}
	if args := s.command.Args; len(args) > 0 {
		target = args[len(args)-1]
	}
	_, written, _ := strings.Cut(s.text, " ")
	written = strings.ReplaceAll(strings.Trim(written, ` "'`), `\`, "/")
	switch {
	case target.Text == "-" || s.command.Program == "popd":
		target = cmp.Or(w.previousDir, shell.Word{Text: "${OLDPWD}", State: shell.Unknown})
	case shell.IsAbs(written) && written[0] != '/':
		target = shell.Word{Text: written} // A Windows path, whose backslashes are no escapes.
	}
	w.dir, w.previousDir = target.In(w.dir), w.dir
}

// assignments finds the checks in `out=$(check)`, whose exit code is that of the substitution.
func (w *walker) assignments(assigns []*syntax.Assign) *node {
	n := &node{step: &step{command: shell.Command{Program: "true"}}}
	for _, assign := range assigns {
		if assign.Value == nil {
			continue
		}
		for _, part := range assign.Value.Parts {
			if substitution, ok := part.(*syntax.CmdSubst); ok {
				inner, first := *w, len(w.line.steps)
				n = inner.list(substitution.Stmts)
				for _, s := range w.line.steps[first:] {
					s.redirected = true
				}
			}
		}
	}
	return n
}

// innerShell returns the program and the options of `bash -c PROGRAM`.
func innerShell(args []*syntax.Word) (script string, flags []string, found bool) {
	start := slices.IndexFunc(args, func(arg *syntax.Word) bool { return shell.Listed("sh bash zsh dash", path.Base(arg.Lit())) })
	if start < 0 || (start > 0 && !shell.Listed("timeout env time nice exec", args[0].Lit())) {
		return "", nil, false
	}
	for i := start + 1; i < len(args)-1; i++ {
		flag := args[i].Lit()
		flags = append(flags, flag)
		if !strings.HasPrefix(flag, "-") || !strings.HasSuffix(flag, "c") {
			continue
		}
		// Expanding a process substitution would need a way to run it.
		if slices.ContainsFunc(args[i+1].Parts, func(part syntax.WordPart) bool { _, is := part.(*syntax.ProcSubst); return is }) {
			break
		}
		script, err := expand.Literal(new(expand.Config), args[i+1])
		return script, flags, err == nil
	}
	return "", nil, false
}

// setOptions follows the shell options that make more failures count.
func (w *walker) setOptions(args []string) {
	on := false
	for _, arg := range args {
		isOption := (strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")) || strings.HasPrefix(arg, "+")
		if isOption {
			on = arg[0] == '-'
		}
		if arg == "pipefail" {
			w.pipefail = on
		} else if arg == "errexit" || (isOption && strings.Contains(arg, "e")) {
			w.errexit = on
		}
	}
}

func (l *commandLine) markStashed() {
	stashed := false
	for _, s := range l.steps {
		s.stashed = stashed
		if _, name, rest := s.command.Subcommand(); s.command.Program == "git" && name == "stash" {
			verb := "push"
			if len(rest) > 0 && !strings.HasPrefix(rest[0].Text, "-") {
				verb = rest[0].Text
			}
			stashed = shell.Listed("push save", verb) || (stashed && !shell.Listed("pop apply", verb))
		}
	}
	if stashed { // The work was never brought back, so the checks are about the tree as it now is.
		for _, s := range l.steps {
			s.stashed = false
		}
	}
}

func texts(words []shell.Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}
