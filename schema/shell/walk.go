package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// walker follows a syntax tree in the order a shell would run it.
type walker struct {
	script *Script
	bash   *syntax.Parser
	text   string // the source being walked

	scope
	dir         Word
	dirStack    []Word
	functions   map[string]*function
	stdin       stream
	stdout      stream   // what the latest command printed, where that is known
	substituted []field  // the paths that the latest <(…) printed
	later       []func() // traps, and functions that may never be called
	fed         int      // how many pipes and substitutions enclose this point
	seen        map[string]bool
	key         []byte // scratch space for keys of seen

	depth     int
	work      int
	abandoned bool
}

// stream is data passing between commands.
type stream struct {
	from  Span
	text  string  // the data, when the command line spells it out
	paths []field // the paths printed by mktemp, pwd, find and the like
}

type function struct {
	body            *syntax.Stmt
	called, running bool
}

func newWalker(at Place, work int) *walker {
	w := &walker{
		script:    &Script{Dir: at.Dir, place: at},
		bash:      syntax.NewParser(),
		dir:       dirWord(at.Dir),
		functions: map[string]*function{},
		work:      work,
	}
	w.inherit(at)
	return w
}

func (w *walker) stmts(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		w.stmt(stmt)
	}
}

func (w *walker) stmt(stmt *syntax.Stmt) {
	if stmt == nil {
		return
	}
	if w.depth >= maxNesting {
		w.abandon()
		return
	}
	w.depth++
	w.spend(stepWork)
	stdin, start, dir := w.stdin, w.next(), w.dir
	redirects, sinks := w.redirects(stmt.Redirs)
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		sinks = append(sinks, w.call(call, redirects)...)
	} else {
		w.emitRedirects(redirects)
		w.compound(stmt.Cmd)
		if _, isList := stmt.Cmd.(*syntax.BinaryCmd); !isList {
			w.stdout.paths = nil
		}
	}
	for _, sink := range sinks {
		w.stdin = stream{from: stdin.from.join(w.since(start))}
		w.subshell(func() { w.stmts(sink.Stmts) })
	}
	if stmt.Background {
		w.dir = dir
	}
	w.stdin = stdin
	w.depth--
}

func (w *walker) compound(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		w.list(cmd)
	case *syntax.Subshell:
		w.subshell(func() { w.stmts(cmd.Stmts) })
	case *syntax.Block:
		w.stmts(cmd.Stmts)
	case *syntax.IfClause:
		var branches [][]*syntax.Stmt
		w.stmts(cmd.Cond)
		branches = append(branches, cmd.Then)
		for clause := cmd.Else; clause != nil; clause = clause.Else {
			branches = append(branches, slices.Concat(clause.Cond, clause.Then))
		}
		w.either(branches...)
	case *syntax.CaseClause:
		w.substitutions(cmd.Word)
		var branches [][]*syntax.Stmt
		for _, item := range cmd.Items {
			branches = append(branches, item.Stmts)
		}
		w.either(branches...)
	case *syntax.WhileClause:
		w.stmts(cmd.Cond)
		w.either(cmd.Do)
	case *syntax.ForClause:
		w.loop(cmd)
	case *syntax.FuncDecl:
		w.define(cmd)
	case *syntax.DeclClause:
		w.declare(cmd)
	case *syntax.TimeClause:
		w.stmt(cmd.Stmt)
	case *syntax.CoprocClause:
		w.subshell(func() { w.stmt(cmd.Stmt) })
	default:
		w.substitutions(cmd)
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// list walks a pipeline or an and-or list. The tree is as deep as the list is
// long, so it is flattened without recursion.
func (w *walker) list(cmd *syntax.BinaryCmd) {
	links := []*syntax.BinaryCmd{cmd}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(cmd) || len(left.Redirs) > 0 {
			break
		}
		links = append(links, inner)
	}
	slices.Reverse(links)
	if isPipe(cmd) {
		w.pipeline(links)
		return
	}
	w.stmt(links[0].X)
	for _, link := range links {
		if link.Op == syntax.OrStmt {
			w.either([]*syntax.Stmt{link.Y})
		} else {
			w.stmt(link.Y)
		}
	}
	// Only `cd DIR && pwd`, `mktemp … || mktemp …` and `git rev-parse … || pwd` print nothing but one path.
	first := calledProgram(links[0].X)
	if len(links) > 1 || (!Listed("cd mktemp", first) && (first != "git" || links[0].Op != syntax.OrStmt)) {
		w.stdout.paths = nil
	}
}

func (w *walker) pipeline(links []*syntax.BinaryCmd) {
	start, outer := w.next(), w.stdin.from
	w.fed++
	w.subshell(func() { w.stmt(links[0].X) })
	for _, link := range links {
		w.stdin = stream{from: outer.join(w.since(start)).join(w.stdout.from), text: w.stdout.text, paths: w.stdout.paths}
		w.subshell(func() { w.stmt(link.Y) })
	}
	w.fed--
	w.dropRepeat(start)
}

// subshell runs body and then undoes its changes to variables and directory.
func (w *walker) subshell(body func()) {
	dir, stack, mark := w.dir, slices.Clip(w.dirStack), len(w.changes)
	body()
	w.dir, w.dirStack = dir, stack
	w.rollback(mark)
}

// either walks branches of which at most one runs. Afterwards a variable may
// hold the value from any of them, or the one it had before.
func (w *walker) either(branches ...[]*syntax.Stmt) {
	before, after := w.dir, w.dir
	var outcomes []change
	for _, branch := range branches {
		mark := len(w.changes)
		w.dir = before
		w.stmts(branch)
		if !leaves(branch) {
			if w.dir != before {
				after = w.dir
			}
			for _, c := range w.changes[mark:] {
				outcomes = append(outcomes, change{c.name, w.vars[c.name]})
			}
		}
		w.rollback(mark)
	}
	w.dir = after
	for _, outcome := range outcomes {
		w.widen(outcome.name, outcome.value)
	}
}

// leaves reports whether a branch ends by leaving the shell.
func leaves(branch []*syntax.Stmt) bool {
	if len(branch) == 0 {
		return false
	}
	last := branch[len(branch)-1]
	if block, ok := last.Cmd.(*syntax.Block); ok {
		return leaves(block.Stmts)
	}
	return calledProgram(last) == "exit"
}

func calledProgram(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func (w *walker) loop(loop *syntax.ForClause) {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		w.substitutions(loop.Loop)
		w.either(loop.Do)
		return
	}
	items := w.lookup("@")
	if iter.InPos.IsValid() {
		items = w.fields(iter.Items)
	}
	for _, item := range found(items) {
		if w.work < baseWork/2 {
			// Too costly to follow item by item: walk the rest once, knowing nothing.
			w.set(iter.Name.Value, nil)
			w.stmts(loop.Do)
			return
		}
		w.set(iter.Name.Value, []field{item})
		w.stmts(loop.Do)
	}
}

// define notes a function. Its body is walked at each call, where its
// arguments are known, or else once at the end.
func (w *walker) define(decl *syntax.FuncDecl) {
	f := &function{body: decl.Body}
	if decl.Name != nil {
		w.functions[decl.Name.Value] = f
	}
	w.later = append(w.later, func() {
		if !f.called {
			w.invoke(f, nil)
		}
	})
}

func (w *walker) invoke(f *function, args []field) {
	if f.running {
		return
	}
	if f.called && w.work <= 0 {
		w.abandon()
		return
	}
	outer := w.arguments
	f.called, f.running, w.arguments = true, true, args
	w.stmt(f.body)
	f.running, w.arguments = false, outer
}

// substitutions walks the commands inside a node whose value does not matter.
func (w *walker) substitutions(node syntax.Node) (from Span) {
	depth := 0
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
			return true
		case *syntax.CmdSubst:
			from = from.join(w.capture(node.Stmts).from)
			return false
		case *syntax.ProcSubst:
			from = from.join(w.capture(node.Stmts).from)
			return false
		}
		if depth >= maxNesting {
			w.abandon()
			return false
		}
		depth++
		return true
	})
	return from
}

// capture walks a substitution and returns what it prints.
func (w *walker) capture(stmts []*syntax.Stmt) stream {
	start := w.next()
	w.fed++
	w.stdout = stream{}
	w.subshell(func() { w.stmts(stmts) })
	w.fed--
	out := w.stdout
	out.from = out.from.join(w.since(start))
	if len(stmts) != 1 {
		out.paths = nil
	}
	return out
}
