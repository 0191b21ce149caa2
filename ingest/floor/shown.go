package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

const (
	// digesters say something about their input without showing it.
	digesters = "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum cmp"

	grepValued = "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context " +
		"--include --exclude --exclude-dir --exclude-from --label --binary-files " +
		"--directories --devices --group-separator --max-depth --threads"
	ripgrepValued = "-e -f -g -t -T -m -A -B -C -r -j -M -E -d --regexp --file --glob --iglob --type --type-not --type-add --max-count " +
		"--after-context --before-context --context --replace --ignore-file --max-depth --color --sort --ignore --ignore-dir " +
		"--max-columns --max-filesize --maxdepth --depth --threads --encoding --engine --colors --sortr --type-clear --pre --pre-glob " +
		"--context-separator --field-context-separator --field-match-separator --path-separator --file-search-regex"
	sedValued = "-e -f -l --expression --file"
	awkValued = "-F -v -f -e -i --file --source --assign --field-separator --include"
)

// shownFiles returns the files whose content a command prints or sends away.
func shownFiles(c command) []shell.Word {
	files := printedOperands(c)
	for _, r := range c.Redirects {
		if r.Op == shell.Read && !shell.Listed(digesters, c.Program) && !onlyTests(c) {
			files = append(slices.Clip(files), r.Target)
		}
	}
	for _, mention := range c.Mentions {
		if mention.Printed {
			files = append(slices.Clip(files), shell.Word{Text: mention.Path})
		}
	}
	return files
}

func printedOperands(c command) []shell.Word {
	switch c.Program {
	case "cat", "tac", "nl", "less", "more", "most", "bat", "batcat", "view", "strings", "od", "hexdump", "hd", "rev", "fold", "fmt", "pr",
		"expand", "paste", "join", "comm", "column", "zcat", "zless", "bzcat", "xzcat":
		return c.split("").Operands
	case "head", "tail":
		return c.split("-n -c").Operands
	case "cut", "sort", "shuf", "base64", "base32", "iconv":
		return c.split("-o --output").Operands
	case "xxd", "uniq":
		operands := c.split("-l -s -c -g -f -w").Operands
		return operands[:min(1, len(operands))]
	case "diff", "sdiff", "colordiff", "diff3":
		if given := c.split("-x -I --exclude --label"); !given.Has("-q --brief") {
			return given.Operands
		}
	case "grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack":
		return searched(c)
	case "sed", "gsed":
		// Editing in place counts too, as it does through an edit tool.
		return afterProgram(c.split(sedValued), "-e -f --expression --file")
	case "awk", "gawk", "mawk", "nawk":
		return afterProgram(c.split(awkValued), "-f -e --file --source")
	case "jq", "yq", "gojq":
		return queried(c)
	case "perl", "ruby":
		if given := c.split(""); given.Has("-n -p") {
			return given.Operands
		}
	case "dd":
		if outputs := prefixed(c.Args, "of="); len(outputs) == 0 || isStream(outputs[0]) {
			return prefixed(c.Args, "if=")
		}
	case "cp":
		if operands := c.split("").Operands; len(operands) > 1 && isStream(last(operands)[0]) {
			return operands
		}
	case "openssl":
		at := slices.Index(c.Args, shell.Word{Text: "-in"})
		readsKey := at > 0 && at+1 < len(c.Args) && hasArg(c.Args[:1], "rsa ec pkey pkcs8 pkcs12 base64")
		printsIt := !hasArg(c.Args, "-out -pubout -pubin -nokeys") && (!hasArg(c.Args, "-noout") || hasArg(c.Args, "-text"))
		if readsKey && printsIt {
			return c.Args[at+1 : at+2]
		}
	case "git":
		return shownByGit(c)
	case "curl", "wget":
		return uploaded(c)
	}
	return nil
}

func editsInPlace(given shell.Arguments) bool { return given.Has("-i -I --in-place --inplace") }

// afterProgram returns the files given to a tool whose first operand is its program, unless an option gave that.
func afterProgram(given shell.Arguments, programOptions string) []shell.Word {
	if given.Has(programOptions) {
		return given.Operands
	}
	return afterFirst(given.Operands)
}

func searchArguments(c command) shell.Arguments {
	if shell.Listed("rg ag ack", c.Program) {
		return c.split(ripgrepValued)
	}
	return c.split(grepValued)
}

// onlyTests reports whether a command is a search that prints no matching line.
func onlyTests(c command) bool {
	if !strings.HasSuffix(c.Program, "grep") && !shell.Listed("rg ag ack", c.Program) {
		return false
	}
	given := searchArguments(c)
	return given.Has("-q -l -c --quiet --silent --count --files --files-with-matches --files-without-match") ||
		(c.Program != "rg" && given.Has("-L"))
}

func searched(c command) []shell.Word {
	if onlyTests(c) {
		return nil
	}
	given := searchArguments(c)
	files := afterProgram(given, "-e -f --regexp --file")
	for _, filter := range given.Values("--include -g --glob --iglob") {
		if !strings.HasPrefix(filter.Text, "!") {
			files = append(slices.Clip(files), shell.Word{Text: filter.Text, State: max(filter.State, shell.Glob)})
		}
	}
	return files
}

func queried(c command) []shell.Word {
	var args, files []shell.Word
	for i := 0; i < len(c.Args); i++ {
		switch text := c.Args[i].Text; {
		case shell.Listed("--arg --argjson", text):
			i += 2
		case shell.Listed("--rawfile --slurpfile", text) && i+2 < len(c.Args):
			files = append(files, c.Args[i+2])
			i += 2
		case c.Program == "yq" && len(args) == 0 && shell.Listed("e eval ea eval-all", text):
		default:
			args = append(args, c.Args[i])
		}
	}
	return append(files, afterProgram(shell.Syntax{Valued: "-f -L -o -p --from-file --indent"}.Split(args), "-f --from-file")...)
}

func shownByGit(c command) (files []shell.Word) {
	sub, git := c.git()
	given := git.split("-S -G --grep --format --pretty")
	switch {
	case sub == "grep":
		files = searched(git)
	case given.Has("--stat --name-only --name-status --numstat --shortstat --quiet -s -e"):
	case shell.Listed("show cat-file diff blame", sub), sub == "log" && given.Has("-p --patch"):
		files = given.Operands
	}
	var resolved []shell.Word
	for _, file := range files {
		if strings.HasPrefix(file.Text, ":!") || strings.HasPrefix(file.Text, ":^") || strings.HasPrefix(file.Text, ":(exclude") {
			continue
		}
		// In REVISION:PATH only the path matters. A revision alone, such as the branch fix/credentials, is no file.
		revision, inRevision, ok := strings.Cut(file.Text, ":")
		if ok && !strings.Contains(revision, "[") {
			file.Text = inRevision
		} else if strings.HasSuffix(file.Text, "credentials") {
			continue
		}
		resolved = append(resolved, file.In(git.dir))
	}
	return resolved
}

func uploaded(c command) []shell.Word {
	given := c.split(curlValued + " --post-file --body-file")
	files := given.Values("-T --upload-file --post-file --body-file")
	for _, data := range given.Values("-d -F --data --data-binary --data-urlencode --form --json") {
		if name, file, ok := strings.Cut(data.Text, "@"); ok && (name == "" || strings.HasSuffix(name, "=")) {
			files = append(files, shell.Word{Text: file, State: data.State})
		}
	}
	return files
}
