package shell

// Written is text that a command line spells out and sends to a file, as with `cat > file <<EOF`.
type Written struct {
	// Command is the index of the writing command in the script.
	Command int
	// Path is empty for a patch that is given to apply_patch.
	Path   Word
	Append bool
	Text   string
}

// Written lists the texts that the script writes. They are never stored, so a script that was read back has none.
func (s *Script) Written() []Written { return s.written }

// noteWritten keeps what the command that was listed last writes, where the command line itself says that.
func (w *walker) noteWritten(c *Command, args []field, dir Word) {
	written := Written{Command: w.next() - 1}
	switch {
	case c.Program == "apply_patch":
		written.Text = w.stdin.text + "\n" + joinFields(args).Text
		w.script.written = append(w.script.written, written)
		return
	case c.Program == "tee", c.Program == "cat" && (len(args) == 0 || len(args) == 1 && args[0].Text == "-"):
		written.Text = w.stdin.text
	case len(c.Redirects) > 0 && (c.Program == "echo" || c.Program == "printf"):
		written.Text = printed(c.Program, args).text
	}
	if written.Text == "" {
		return
	}
	add := func(target Word, appends bool) {
		written.Path, written.Append = target.In(dir), appends
		w.script.written = append(w.script.written, written)
	}
	if c.Program == "tee" {
		given := Syntax{}.Split(c.Args)
		for _, file := range given.Operands {
			add(file, given.Has("-a --append"))
		}
	}
	// A redirect does not say which descriptor it is for. That of standard output nearly always comes first.
	for _, r := range c.Redirects {
		if r.Op != Read {
			add(r.Target, r.Op == Append)
			break
		}
	}
}
