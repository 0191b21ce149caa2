package shell

import (
	"slices"
	"strings"
)

// Search is a find command, read as the paths it acts on.
type Search struct {
	// Matches holds a pattern for what may be found under each starting point. It ends in ** if nothing narrows the search.
	Matches []Word
	Deletes bool

	actions []Span // of the arguments, one for each -exec
	// printsMore says that its output is something else than the paths that it finds.
	printsMore bool
}

// sweeping are the parts of an expression that leave no file out.
const sweeping = "-delete -depth -xdev -mindepth -type -print -print0 -exec -execdir"

// Find reads the arguments of find.
func Find(args []Word) Search {
	var search Search
	at := 0
	for at < len(args) && Listed("-H -L -P -E -x -s -d -O1 -O2 -O3 --", args[at].Text) {
		at++
	}
	start := at
	for at < len(args) && !strings.HasPrefix(args[at].Text, "-") && !Listed("( !", args[at].Text) {
		at++
	}
	roots := args[start:at]
	var names []string
	exact, narrowed := true, false
	for ; at < len(args); at++ {
		text := args[at].Text
		narrowed = narrowed || (strings.HasPrefix(text, "-") && !Listed(sweeping, text))
		search.printsMore = search.printsMore || Listed("-printf -ls -exec -execdir", text)
		switch text {
		case "-delete":
			search.Deletes = true
		case "-prune":
			// With -o, the names say what to leave out.
			exact = !slices.ContainsFunc(args, func(arg Word) bool { return Listed("-o -or", arg.Text) })
		case "-type":
			narrowed = narrowed || (at+1 < len(args) && !Listed("f d", args[at+1].Text))
		case "-name", "-iname":
			at++
			if at < len(args) && args[at].State != Unknown && (at < 2 || !Listed("! -not", args[at-2].Text)) {
				names = append(names, args[at].Text)
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			from := at + 1
			for at < len(args) && args[at].Text != ";" && (args[at].Text != "+" || args[at-1].Text != "{}") {
				at++
			}
			search.actions = append(search.actions, Span{from, at})
		}
	}
	if !narrowed {
		names = []string{"**"}
	} else if !exact || len(names) == 0 || len(names) > maxValues {
		names = []string{"*"}
	}
	for _, name := range names {
		search.Matches = append(search.Matches, anywhereIn(roots, name)...)
	}
	return search
}

// findActions lists the commands that find runs, once for each pattern of what it may find.
func (w *walker) findActions(inv invocation) {
	args := inv.argv[1:]
	search := Find(words(args))
	if w.depth >= maxNesting {
		w.abandon()
		return
	}
	w.depth++
	defer func() { w.depth-- }()
	for _, action := range search.actions {
		for _, match := range search.Matches {
			if action.IsZero() {
				break
			}
			if !w.spend((action.To - action.From) * stepWork) {
				w.abandon()
				return
			}
			argv := w.fill(args[action.From:action.To], "{}", field{Word: match})
			w.run(invocation{argv: argv, wrappers: append(slices.Clip(inv.wrappers), "find"), env: inv.env, dir: inv.dir})
		}
	}
}
