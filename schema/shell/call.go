package shell

import (
	"cmp"
	"path"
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
	if f := w.functions[inv.argv[0].Text]; f != nil && !f.running {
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
	name, args := inv.argv[0], inv.argv[1:]
	c := Command{Program: programName(name.Word), Wrappers: inv.wrappers, Redirects: inv.redirects, Input: w.stdin.from}
	c.Local = strings.Contains(name.Text, "/") && !IsAbs(name.Text)
	if c.Program == "apply_patch" {
		c.Mentions = patched(w.stdin.text + "\n" + joinFields(args).Text)
	}
	if c.Program == "" {
		c.Code = name.from
	}
	var code *inlineCode
	if lang := languageOf(c.Program); lang != nil {
		code, args = lang.program(args, w.stdin)
		c.Code = code.from
		if !lang.shell {
			if holdsAny(code.text, runsStdin) {
				c.Code = c.Code.join(w.stdin.from)
			}
			c.Mentions, code.text = w.scan(code.text)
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
	w.stdout = stream{}
	switch {
	case code != nil && code.text == "":
	case code != nil && Listed("eval source .", c.Program):
		w.source(code.text)
	case code != nil:
		w.innerShell(inv, code)
	case c.Program == "find":
		w.findActions(inv)
	default:
		w.builtin(c.Program, args)
	}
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
		w.changeDir(program, Syntax{}.Split(words(args)).Operands)
	case "read", "mapfile", "readarray", "unset", "getopts":
		for _, name := range (Syntax{Valued: "-d -n -N -p -u"}).Split(words(args)).Operands {
			if syntax.ValidName(name.Text) {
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
		}
	case "cat", "tee":
		if program == "tee" || len(args) == 0 || args[0].Text == "-" {
			w.stdout = w.stdin
		}
	case "mktemp", "dirname", "basename", "realpath", "seq":
		if w.fed > 0 {
			w.stdout.paths = w.printedPath(program, words(args))
		}
	}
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

// printedPath returns the path that a command prints, where its arguments settle that.
func (w *walker) printedPath(program string, args []Word) []field {
	given := Syntax{Valued: "-p --suffix"}.Split(args)
	var out Word
	switch {
	case program == "seq":
		out = number.Word
	case program == "mktemp":
		out = w.tempFile(given)
	case len(given.Operands) == 0 || given.Operands[0].State == Unknown:
	case program == "dirname":
		out = Word{path.Dir(given.Operands[0].Text), given.Operands[0].State}
	case program == "basename":
		out = Word{path.Base(given.Operands[0].Text), given.Operands[0].State}
		if len(given.Operands) > 1 {
			out.Text = strings.TrimSuffix(out.Text, given.Operands[1].Text)
		}
	case len(given.Options) == 0:
		out = given.Operands[0].In(w.dir)
	}
	if out.Text == "" {
		return nil
	}
	return []field{{Word: out}}
}

func (w *walker) tempFile(given Arguments) Word {
	name, dir := Word{Text: "tmp.XXXXXXXXXX"}, Word{Text: cmp.Or(w.script.place.Temp, "/tmp")}
	if len(given.Operands) > 0 {
		name = given.Operands[0]
		if !given.Has("-t -p --tmpdir") {
			dir = w.dir
		}
	}
	for _, parent := range given.Values("-p --tmpdir") {
		if parent.Text != "" {
			dir = parent.In(w.dir)
		}
	}
	return name.In(dir)
}
