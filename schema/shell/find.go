package shell

import (
	"slices"
	"strings"
)

// Search is a find command, read as the paths it acts on.
type Search struct {
	// Matches holds a pattern for what may be found under each starting point.
	Matches []Word
	Deletes bool

	actions []Span // of the arguments, one for each -exec
}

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
	if len(roots) == 0 {
		roots = []Word{{Text: "."}}
	}
	var names []string
	exact := true
	for ; at < len(args); at++ {
		switch text := args[at].Text; text {
		case "-delete":
			search.Deletes = true
		case "-prune":
			exact = false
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
	if !exact || len(names) == 0 || len(names) > maxValues {
		names = []string{"*"}
	}
	for _, root := range roots {
		for _, name := range names {
			// The name may be found at any depth, which ** stands for.
			search.Matches = append(search.Matches, Word{root.Text + "/**/" + name, max(root.State, Glob)})
		}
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
