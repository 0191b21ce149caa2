package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// invocation is a simple command while its wrappers are being removed.
type invocation struct {
	argv      []field
	wrappers  []string
	redirects []Redirect
	env       []change // assignments that only this command sees
	dir       Word
}

// call walks a simple command and returns the >(…) among its arguments.
func (w *walker) call(call *syntax.CallExpr, redirects []Redirect) (sinks []*syntax.ProcSubst) {
	args := call.Args
	for _, arg := range args {
		if sink := outputSubstitution(arg); sink != nil {
			sinks = append(sinks, sink)
		}
	}
	if sinks != nil {
		args = slices.DeleteFunc(slices.Clone(args), func(arg *syntax.Word) bool { return outputSubstitution(arg) != nil })
	}
	if setsEnvironment(args) {
		from := w.next()
		w.fields(args[1:2])
		w.markAssigned(from)
		args = slices.Concat(args[:1], args[2:])
	}
	inv := invocation{argv: w.fields(args), redirects: redirects, dir: w.dir}
	mark := len(w.changes)
	for _, a := range call.Assigns {
		w.assign(a)
	}
	if len(inv.argv) == 0 {
		w.emitRedirects(redirects)
		w.stdout = stream{}
		return sinks
	}
	for _, c := range w.changes[mark:] {
		inv.env = append(inv.env, change{c.name, w.vars[c.name]})
	}
	w.rollback(mark)
	f := w.functions[inv.argv[0].Text]
	if f != nil && f.running && w.fed > 0 && len(inv.argv) == 1 {
		w.script.Unread = true // it pipes into itself without end
	}
	if f != nil && !f.running {
		w.emitRedirects(redirects)
		w.invoke(f, inv.argv[1:])
		return sinks
	}
	w.run(inv)
	return sinks
}

// run lists a command, and whatever that command runs in turn.
func (w *walker) run(inv invocation) {
	for w.unwrap(&inv) {
		if len(inv.wrappers) > maxNesting {
			w.abandon()
			return
		}
	}
	if w.windowsShell(inv) {
		return
	}
	name, args := inv.argv[0], inv.argv[1:]
	c := Command{Program: programName(name.Word), Wrappers: inv.wrappers, Redirects: inv.redirects, Input: w.stdin.from}
	c.Local = strings.Contains(name.Text, "/") && !IsAbs(name.Text)
	if c.Program == "apply_patch" {
		c.Mentions = patched(w.stdin.text + "\n" + joinFields(args).Text)
	}
	if c.Program == "" {
		c.Code = name.from
	}
	if c.Server = w.server(inv); Listed(DatabaseClients, c.Program) {
		c.Statement = LossyStatement(append(words(args), Word{Text: w.stdin.text}))
	}
	var code *inlineCode
	var foreign string // a program in another language than the shell's
	if lang := languageOf(c.Program); lang != nil {
		code, args = lang.program(args, w.stdin)
		if !onlyQuotes(code.text) {
			c.Code = code.from
		}
		if !lang.shell {
			if holdsAny(code.text, runsStdin) {
				c.Code = c.Code.join(w.stdin.from)
			}
			foreign = code.text
			c.Mentions, code.text = w.scan(foreign)
		}
	}
	c.Args = words(args)
	for i := range c.Args {
		c.Args[i] = clip(c.Args[i])
	}
	// "..." is what is left of a $(...) that was parsed again.
	if name.Text != "..." && (c.Program != "" || len(c.Args)+len(c.Redirects) > 0 || !c.Code.IsZero()) {
		listed := w.next()
		w.emit(c, inv.dir)
		if w.next() > listed {
			w.noteWritten(&c, args, inv.dir)
		}
	}
	w.deletions(foreign, inv)
	w.stdout = stream{}
	switch {
	case code != nil && code.text == "":
	case code != nil && Listed("eval source .", c.Program):
		w.source(code.text)
	case code != nil:
		w.innerShell(inv, code)
	case c.Program == "find":
		w.findActions(inv)
		fallthrough
	default:
		w.builtin(c.Program, args)
	}
}

// onlyQuotes reports whether a program has other commands' output in it, but only as values, as in print('$VERSION').
func onlyQuotes(code string) bool {
	statements := strings.FieldsFuncSeq(code, func(r rune) bool { return strings.ContainsRune(";&|\n", r) })
	for statement := range statements {
		statement = strings.TrimLeft(statement, " \t(")
		if strings.HasPrefix(statement, "$") || strings.HasPrefix(statement, "eval") || strings.HasPrefix(statement, "exec") {
			return false
		}
	}
	return strings.Contains(code, "${") || strings.Contains(code, substituted)
}

func programName(name Word) string {
	base := name.Text[strings.LastIndexAny(name.Text, `/\`)+1:]
	if name.State == Unknown && (strings.Contains(base, "$") || name.Text == pipeFile) || len(base) > 255 {
		return ""
	}
	return strings.ToValidUTF8(strings.TrimSuffix(base, ".exe"), "\ufffd")
}

// innerShell walks the program of a new shell, which sees only exported variables.
func (w *walker) innerShell(inv invocation, code *inlineCode) {
	arguments, stdin := w.arguments, w.stdin
	w.subshell(func() {
		w.level++
		for _, c := range inv.env {
			c.value.exported = true
			w.put(c.name, c.value)
		}
		w.dir, w.arguments = inv.dir, code.arguments
		if code.onStdin {
			w.stdin = stream{}
		}
		w.program(code.text)
		w.level--
	})
	w.arguments, w.stdin = arguments, stdin
}

// builtin follows the commands that change the shell's state or print something known.
func (w *walker) builtin(program string, args []field) {
	switch program {
	case "cd", "pushd", "popd":
		operands := Syntax{}.Split(words(args)).Operands
		if len(args) > 0 && args[len(args)-1].listed {
			operands = []Word{{substituted, Unknown}}
		}
		w.changeDir(program, operands)
	case "read", "mapfile", "readarray", "unset", "getopts":
		names := Syntax{Valued: "-d -n -N -p -u"}.Split(words(args)).Operands
		for _, name := range names {
			if Listed("read mapfile readarray", program) && len(names) == 1 && len(w.stdin.paths) > 0 {
				w.set(name.Text, found(w.stdin.paths))
			} else if syntax.ValidName(name.Text) {
				w.set(name.Text, []field{unknown("${"+name.Text+"}", w.stdin.from)})
			}
		}
	case "shift", "set":
		if program == "shift" || slices.Contains(args, literal("--")) {
			w.arguments = nil
		}
	case "trap":
		if len(args) > 1 && !strings.HasPrefix(args[0].Text, "-") {
			w.trap(args[0].Text)
		}
	case "echo", "printf":
		if w.fed > 0 {
			w.stdout = printed(program, args)
			if program == "printf" && len(args) > 0 && Listed(`%s\n %s\0`, args[0].Text) {
				program, args = "echo", args[1:]
			}
			if program == "echo" && len(args) > 0 && !slices.ContainsFunc(args, isNoPlainWord) {
				w.stdout.paths = args
			}
		}
	case "cat", "tee":
		if program == "tee" || len(args) == 0 || args[0].Text == "-" {
			w.stdout = w.stdin
		}
	default:
		if w.fed > 0 {
			w.stdout.paths = w.printedPaths(program, args)
		}
	}
}

func isNoPlainWord(arg field) bool {
	return arg.State == Unknown || strings.HasPrefix(arg.Text, "-") || strings.ContainsAny(arg.Text, " \t\n\\")
}

// found returns the items of a listing, as a loop takes them one by one.
func found(listed []field) []field {
	items := slices.Clone(listed)
	for i := range items {
		items[i].listed = false
	}
	return items
}

// trap walks a handler when the shell ends, with the variables it has then.
// A variable that has gone out of scope by then keeps the value it has now.
func (w *walker) trap(handler string) {
	var now []change
	for name := range strings.FieldsFuncSeq(handler, func(r rune) bool { return !isNameRune(r) }) {
		if v := w.vars[name]; v.isSet {
			now = append(now, change{name, v})
		}
	}
	w.later = append(w.later, func() {
		for _, c := range now {
			if !w.vars[c.name].isSet {
				w.put(c.name, c.value)
			}
		}
		w.source(handler)
	})
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func (w *walker) changeDir(program string, operands []Word) {
	previous := w.dir
	switch {
	case program == "popd" && len(w.dirStack) > 0:
		w.dir, w.dirStack = w.dirStack[len(w.dirStack)-1], slices.Clip(w.dirStack[:len(w.dirStack)-1])
	case program != "cd" && len(operands) == 0:
		w.dir = dirWord("")
	case len(operands) == 0:
		w.dir = w.lookup("HOME")[0].Word
	case operands[0].Text == "-":
		w.dir = w.lookup("OLDPWD")[0].Word
	default:
		w.dir = operands[0].In(w.dir)
	}
	if len(w.dir.Text) > maxWordBytes {
		w.dir = dirWord("")
	}
	w.dir = clip(w.dir)
	if program == "pushd" && len(w.dirStack) < maxNesting {
		w.dirStack = append(w.dirStack, previous)
	}
	w.set("OLDPWD", []field{{Word: previous}})
}

// printed returns the output of echo or printf, closely enough to read it as a program.
func printed(program string, args []field) (out stream) {
	var texts []string
	for _, arg := range args {
		out.from = out.from.join(arg.from)
		if len(texts) > 0 || !Listed("-n -e -ne -en -E --", arg.Text) {
			texts = append(texts, arg.Text)
		}
	}
	out.text = strings.Join(texts, " ")
	if program == "printf" && len(texts) > 1 && Listed(`%s %s\n %b %b\n`, texts[0]) {
		out.text = strings.Join(texts[1:], "\n")
	} else if program == "printf" || len(texts) < len(args) {
		out.text = decodeEscapes(out.text)
	}
	return out
}
