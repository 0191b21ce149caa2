package shell

func (w *walker) next() int { return len(w.script.Commands) }

func (w *walker) since(start int) Span {
	if start == w.next() {
		return Span{}
	}
	return Span{start, w.next()}
}

func (w *walker) emitRedirects(redirects []Redirect) {
	if len(redirects) > 0 {
		w.emit(Command{Redirects: redirects}, w.dir)
	}
}

// keptInFull is how many commands are listed before those that add nothing are left out.
const keptInFull = 200

func (w *walker) emit(c Command, dir Word) {
	if dir != dirWord(w.script.Dir) {
		if !w.spend(len(dir.Text)) {
			dir = dirWord("")
		}
		c.Dir = new(dir)
	}
	if w.next() >= keptInFull && len(c.Redirects) == 0 && Listed("echo printf true :", c.Program) {
		return
	}
	w.script.Commands = append(w.script.Commands, c)
	w.dropRepeat(w.next() - 1)
}

// dropRepeat leaves out the commands from start on if the very same are
// already listed and nothing takes their output.
func (w *walker) dropRepeat(start int) {
	if start < keptInFull || w.fed > 0 {
		return
	}
	key := w.key[:0]
	add := func(kind byte, word Word) {
		key = append(append(key, 0, kind, byte(word.State)), word.Text...)
	}
	for i := start; i < w.next(); i++ {
		c := &w.script.Commands[i]
		if !c.Code.IsZero() || len(c.Mentions) > 0 || c.Local || c.Statement != "" || c.Server != "" {
			return
		}
		add('p', Word{Text: c.Program})
		add('d', w.script.DirOf(c))
		for _, arg := range c.Args {
			add('a', arg)
		}
		for _, r := range c.Redirects {
			add(byte(r.Op), r.Target)
		}
	}
	if w.key = key; w.seen[string(key)] {
		w.script.Commands, w.stdout = w.script.Commands[:start], stream{}
		return
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	w.seen[string(key)] = true
}
