package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// toolCaches are the commands that print where a tool keeps its cache, which differs between systems.
var toolCaches = []string{
	"go env GOCACHE", "go env GOMODCACHE", "npm config get cache", "yarn cache dir", "pnpm store path",
	"pip cache dir", "pip3 cache dir", "uv cache dir", "brew --cache", "composer config cache-dir",
}

// SomeCache stands for the directory that such a command prints.
const SomeCache = "${XDG_CACHE_HOME}"

// printedPaths returns the paths that a command prints, where its arguments settle that.
// A command that lists files gives patterns for what it may find.
func (w *walker) printedPaths(program string, args []field) []field {
	switch program {
	case "pwd":
		return []field{{Word: w.dir}}
	case "mktemp", "dirname", "basename", "realpath", "readlink", "seq", "date", "which", "command":
		if out := w.printedPath(program, words(args)); out.Text != "" {
			return []field{{Word: out}}
		}
	case "find":
		if search := Find(words(args)); !search.printsMore {
			return listing(search.Matches...)
		}
	case "ls":
		return listedByLs(Syntax{}.Split(words(args)))
	case "fd", "fdfind":
		return listedByFd(Syntax{Valued: "-e -t -d -E --extension --type --max-depth --exclude"}.Split(words(args)))
	case "grep", "egrep", "rg":
		return w.listedByGrep(Syntax{Valued: "-e -g -t -m --glob --type --include --exclude --exclude-dir"}.Split(words(args)))
	case "head", "tail", "sort", "uniq", "tac":
		if len(Syntax{Valued: "-n -k -t"}.Split(words(args)).Operands) == 0 {
			return w.stdin.paths
		}
	case "cut", "awk", "tr":
		// These take the names out of what `git status` prints.
		if len(w.stdin.paths) == 1 && w.stdin.paths[0].Word == anywhereIn(nil, "*")[0] && !strings.Contains(joinFields(args).Text, "/") {
			return w.stdin.paths
		}
	case "git":
		return w.printedByGit(words(args))
	case "go", "npm", "yarn", "pnpm", "pip", "pip3", "uv", "brew", "composer":
		if joinFields(args).Text == "root" {
			return []field{{Word: Word{Text: "node_modules"}.In(w.dir)}}
		}
		if slices.Contains(toolCaches, program+" "+joinFields(args).Text) {
			return []field{unknown(SomeCache, Span{})}
		}
	}
	return nil
}

func listing(patterns ...Word) []field {
	var out []field
	for _, pattern := range patterns {
		out = append(out, field{Word: pattern, listed: true})
	}
	return out
}

// anywhereIn returns a pattern for a name at any depth beneath each root, or beneath the working directory.
func anywhereIn(roots []Word, name string) (patterns []Word) {
	if len(roots) == 0 {
		roots = []Word{{Text: "."}}
	}
	for _, root := range roots {
		patterns = append(patterns, Word{root.Text + "/**/" + name, max(root.State, Glob)})
	}
	return patterns
}

func listedByLs(given Arguments) []field {
	switch {
	case given.Has("-l -a -A -R"):
		return nil
	case len(given.Operands) > 0 && (given.Has("-d") || given.Operands[0].State == Glob):
		return listing(given.Operands...)
	}
	// Of a directory it prints bare names, which the next command looks for in its own.
	return listing(Word{"*", Glob})
}

func listedByFd(given Arguments) []field {
	if given.Has("-x -X -l --exec --exec-batch --search-path --base-directory") {
		return nil
	}
	name := "*"
	if extensions := given.Values("-e --extension"); len(extensions) == 1 {
		name = "*." + extensions[0].Text
	}
	return listing(anywhereIn(given.Operands[min(1, len(given.Operands)):], name)...)
}

func (w *walker) listedByGrep(given Arguments) []field {
	roots := given.Operands
	if !given.Has("-e --files") {
		roots = roots[min(1, len(roots)):]
	}
	switch {
	case given.Has("-l -L --files --files-with-matches --files-without-match"):
		return listing(anywhereIn(roots, "*")...)
	case len(roots) == 0 && !given.Has("-o -c -n -r -R"):
		return w.stdin.paths
	}
	return nil
}

func (w *walker) printedByGit(args []Word) []field {
	global, sub, rest := (&Command{Program: "git", Args: args}).Subcommand()
	given, root := Syntax{}.Split(rest), w.script.place.Root
	inRoot := root != "" && w.dir.State == Literal && strings.HasPrefix(w.dir.Text+"/", root+"/")
	switch {
	case global.Has("-C --git-dir --work-tree"):
	case sub == "rev-parse" && inRoot && given.Has("--show-toplevel"):
		return []field{literal(root)}
	case sub == "rev-parse" && inRoot && given.Has("--git-dir --absolute-git-dir --git-common-dir"):
		return []field{literal(root + "/.git")}
	case sub == "ls-files", sub == "status" && given.Has("-s --short --porcelain"),
		sub == "diff" && given.Has("--name-only"), sub == "grep" && given.Has("-l"):
		return listing(anywhereIn(nil, "*")...)
	}
	return nil
}

func (w *walker) printedPath(program string, args []Word) Word {
	given := Syntax{Valued: "-p --suffix"}.Split(args)
	switch {
	case program == "seq":
		return number.Word
	case program == "mktemp":
		return w.tempFile(given)
	case len(given.Operands) == 0 || given.Operands[0].State == Unknown:
		return Word{}
	}
	first := given.Operands[0]
	switch {
	case program == "date" && strings.HasPrefix(first.Text, "+%") && !strings.ContainsAny(first.Text, "/ Dx"):
		return number.Word
	case program == "which", program == "command" && given.Has("-v"):
		return Word{"${PATH}/" + first.Text, Unknown}
	case program == "dirname":
		return Word{path.Dir(first.Text), first.State}
	case program == "basename" && len(given.Operands) > 1:
		return Word{strings.TrimSuffix(path.Base(first.Text), given.Operands[1].Text), first.State}
	case program == "basename":
		return Word{path.Base(first.Text), first.State}
	case program == "realpath" && len(given.Options) == 0, program == "readlink" && given.Has("-f"):
		return first.In(w.dir)
	}
	return Word{}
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
