package shell

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

const (
	// deletionSigns spare most code the search for deletionCall.
	deletionSigns = "rmtree remove unlink rmSync rmdirSync .rm rimraf File.delete"
	homeSigns     = `.home() homedir() Dir.home env.HOME 'HOME' "HOME" {HOME}`
	tempSigns     = "mkdtemp mkstemp mktemp tmpdir gettempdir Temporary"
	// outsideSigns say that a path comes from outside the code.
	outsideSigns = "environ getenv process.env ENV[ ENV{ argv ARGV"
	// someName is the pattern for a name that the code works out. It is no *, which would say that every file goes.
	someName = "?*"
	// maxDeletions bounds the calls that are read in one program, since each may search it for a variable.
	maxDeletions = 64
)

var (
	deletionCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(rmtree|remove_tree|os\.remove|os\.removedirs|unlink|unlinkSync|rmSync|rmdirSync|removeSync|` +
			`rm|rimraf|rimrafSync|Deno\.remove|FileUtils\.(?:rm\w*|remove\w*)|File\.delete)\b[( ]`)
	})
	leadingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\w.]+\()*\s*(\$?[A-Za-z_]\w*)`) })
)

// program is inline code beside its skeleton, in which strings and comments are blanked, so that a search finds only code.
type program struct {
	code, skeleton string
	place          Place
}

// deletions lists an `rm` for each path that inline code deletes, as far as the code spells the path out.
func (w *walker) deletions(code string, inv invocation) {
	if !holdsAny(code, deletionSigns) {
		return
	}
	p := program{code, skeletonOf(code), w.script.place}
	calls := deletionCall().FindAllStringIndex(p.skeleton, maxDeletions+1)
	if len(calls) > maxDeletions {
		w.script.Unread = true
	}
	for _, call := range calls {
		if p.skeleton[call[0]:call[1]-1] == "rm" && !strings.HasSuffix(p.skeleton[:call[0]], ".") {
			continue // the program's own function
		}
		from, to := call[1], p.endOfArgument(call[1])
		if strings.HasPrefix(p.skeleton[call[0]:], "unlink(") && (from == to || strings.HasPrefix(p.skeleton[from:], "missing_ok")) {
			// The path is the receiver, as in Path("x").unlink().
			from, to = strings.LastIndexAny(p.skeleton[:call[0]], "\n;:")+1, call[0]
		}
		if target := p.path(from, to, 3); target.Text != "" {
			argv := []field{literal("rm"), literal("-rf"), literal("--"), {Word: target}}
			w.run(invocation{argv: argv, wrappers: []string{programName(inv.argv[0].Word)}, dir: inv.dir})
		}
	}
}

func skeletonOf(code string) string {
	skeleton := []byte(code)
	for at := 0; at < len(code); {
		start, _, end := nextString(code, at)
		if start < 0 {
			start = end
		}
		inComment := false
		for i := at; i < start; i++ {
			opens := (code[i] == '#' || strings.HasPrefix(code[i:], "//")) && (i == 0 || code[i-1] <= ' ')
			if inComment = opens || (inComment && code[i] != '\n'); inComment {
				skeleton[i] = ' '
			}
		}
		for i := start; i < end; i++ {
			skeleton[i] = '"'
		}
		at = end
	}
	return string(skeleton)
}

func (p program) endOfArgument(from int) int {
	depth := 0
	for at := from; at < len(p.skeleton); at++ {
		switch c := p.skeleton[at]; {
		case c == '(' || c == '[':
			depth++
		case depth == 0 && strings.IndexByte(")],;:\n", c) >= 0, at-from > maxWordBytes:
			return at
		case c == ')' || c == ']':
			depth--
		}
	}
	return len(p.skeleton)
}

// path works out the path that code[from:to] stands for, through at most hops variables. It is empty if nothing can be told.
func (p program) path(from, to, hops int) Word {
	expression := p.code[from:to]
	var target Word
	switch {
	case holdsAny(expression, tempSigns):
		return Word{Text: cmp.Or(p.place.Temp, "/tmp") + "/tmp.XXXXXXXXXX"}
	case holdsAny(expression, homeSigns):
		target.Text = "~"
	case holdsAny(expression, "cwd() __dirname Dir.pwd"):
		target.Text = "."
	case holdsAny(expression, outsideSigns):
		return Word{"${" + strings.TrimSpace(expression) + "}", Unknown}
	default:
		if start, ok := p.assignment(from, to); ok && hops > 0 {
			if target = p.path(start, p.endOfArgument(start), hops-1); target.Text == "" {
				return Word{}
			}
		}
	}
	for at := 0; ; {
		start, text, end := nextString(expression, at)
		if start < 0 {
			break
		}
		if at = end; text != "HOME" && text != "" && !Listed("require __import__", calledName(expression[:start])) {
			if target.Text == "" && strings.Contains(expression[:start], "+") {
				return Word{} // The string is only the end of the path.
			}
			target = joinedInCode(target, text)
		}
		if strings.HasPrefix(strings.TrimSpace(expression), "[") {
			break // Of a list, the first stands for all.
		}
	}
	if target.Text != "" && target.State == Literal && endsInSomeName(p.skeleton[from:to]) {
		target = joinedInCode(target, someName)
	}
	if target.Text == "~" || strings.HasPrefix(target.Text, "~/") {
		home := dirWord(p.place.Home)
		target = Word{home.Text + target.Text[1:], max(home.State, target.State)}
	}
	return target
}

// endsInSomeName reports whether an expression lists a directory, or joins a variable to it.
func endsInSomeName(skeleton string) bool {
	joined := strings.TrimRight(skeleton, ") .")
	endsInVariable := joined != "" && isNameRune(rune(joined[len(joined)-1]))
	return holdsAny(skeleton, "listdir readdir iterdir walk( scandir glob") || (endsInVariable && strings.ContainsAny(joined, ",/+"))
}

// joinedInCode adds a string of the code to a path. Whatever the string interpolates may be any name.
func joinedInCode(dir Word, text string) Word {
	if before, _, interpolates := strings.Cut(text, "{"); interpolates {
		text = strings.TrimRight(before, "$#") + someName
	}
	if dir.Text != "" {
		text = dir.Text + "/" + text
	}
	if hasGlob(text) {
		return Word{text, max(dir.State, Glob)}
	}
	return Word{text, dir.State}
}

// assignment finds where the variable that an expression starts with was last given its value, also by a loop.
func (p program) assignment(from, to int) (valueStart int, found bool) {
	match := leadingName().FindStringSubmatch(strings.TrimSpace(p.skeleton[from:to]))
	if match == nil {
		return 0, false
	}
	valueStart = -1
	for _, sign := range []string{" = ", "=", " in ", " of "} {
		at := strings.LastIndex(p.skeleton[:from], match[1]+sign)
		if at >= 0 && (at == 0 || !isNameRune(rune(p.skeleton[at-1]))) {
			valueStart = max(valueStart, at+len(match[1]+sign))
		}
	}
	return valueStart, valueStart >= 0
}

// listedCommand reads a command that code gives as a list, as in run(["rm", "-rf", "x"]), from its first string on.
// It returns nothing unless every item is a string.
func listedCommand(code string) string {
	list, _, _ := strings.Cut(code[:min(len(code), maxWordBytes)], "]")
	var line []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.Trim(item, " \t\n[")
		if start, text, end := nextString(item, 0); start == 0 && end == len(item) && !strings.Contains(text, "'") {
			line = append(line, "'"+text+"'")
		} else if item != "" {
			return ""
		}
	}
	return strings.Join(line, " ")
}
