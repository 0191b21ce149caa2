package shell

import (
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	// Functions of the common scripting languages, by what they do with a string.
	shellCalls = "system popen exec execSync shell_exec check_output check_call getoutput"
	listCalls  = "run call check_call check_output Popen"
	readCalls  = "open readFileSync read file_get_contents Path"
	printCalls = "print puts console.log stdout.write echo"
	readSigns  = "open( readFile read_text read_bytes .read( file_get_contents"
	fetchCalls = "urlopen Request get put fetch"
	runsStdin  = "exec(sys.stdin eval(sys.stdin exec(input eval(STDIN"
	// changeSigns are what code must hold somewhere in order to change a file.
	changeSigns = `write 'w' "w" 'wb "wb 'w+ "w+ 'a' "a" 'r+ "r+ > dump( append unlink remove rename replace( rmtree rmSync rm( rm_ delete move copy link ` +
		`truncate chmod put_contents system subprocess spawn exec`
	lookBehind = 120 // bytes of code before a string that say how it is used
)

// scan reads the string literals of an inline program. It returns those that
// name a hidden file or a known directory, and those handed to a shell.
// A string with blanks in it is prose.
func (w *walker) scan(code string) (mentions []Mention, commands string) {
	var lines []string
	seen := map[Mention]bool{}
	joined, joinedEnd := "", 0
	printsFiles := sync.OnceValue(func() bool { return holdsAny(code, readSigns) && holdsAny(code, printCalls) })
	for at := 0; at < len(code); {
		start, text, end := nextString(code, at)
		if start < 0 {
			break
		}
		at = end
		before := code[max(0, start-lookBehind):start]
		before = before[strings.LastIndexAny(before, "\n;")+1:]
		call := calledName(before)
		if strings.ContainsAny(text, " \t\n") {
			if Listed(shellCalls, call) && !strings.Contains(before, "/.exec") {
				lines = append(lines, text)
			} else if Listed(listCalls, call) && strings.Contains(before, "subprocess.") {
				lines = append(lines, text)
			}
			continue
		}
		if opened := strings.TrimSuffix(before, "["); opened != before && Listed(listCalls, calledName(opened)) {
			lines = append(lines, listedCommand(code[start:]))
		}
		if len(text) > maxWordBytes {
			continue
		}
		// Neighbours, as in join(".claude", "settings.json"), make one path.
		if joined != "" && len(joined) < lookBehind && Listed(", / + )/", strings.ReplaceAll(code[joinedEnd:start], " ", "")) && len(text) > 2 {
			mentions[len(mentions)-1].Path = clip(Word{Text: path.Join(joined, text)}).Text
			joined, joinedEnd = mentions[len(mentions)-1].Path, end
			continue
		}
		joined = ""
		printed := Listed(readCalls, call) && holdsAny(before, printCalls)
		rest, inHome := homeRelative(code[max(0, start-lookBehind):start], text)
		if inHome = inHome && w.script.place.Home != ""; inHome {
			text = path.Join(w.script.place.Home, rest)
			// Such a path is built by calls of its own, so the one that reads it may stand anywhere.
			printed = printed || printsFiles()
		}
		mention := Mention{Path: clip(Word{Text: text}).Text, Printed: printed}
		if (mention.Printed || w.notable(text) || Listed(fetchCalls, call) && strings.Contains(text, "://")) && !seen[mention] {
			mentions = append(mentions, mention)
			if base := path.Base(text); strings.LastIndexByte(base, '.') <= 0 && (inHome || !mention.Printed) && !strings.Contains(text, "://") {
				joined, joinedEnd = text, end
			} else {
				seen[mention] = true
			}
		}
	}
	if len(mentions) > 0 && !holdsAny(strings.NewReplacer("=>", "", "->", "").Replace(code), changeSigns) {
		for i := range mentions {
			mentions[i].Unchanged = true
		}
	}
	return mentions, strings.Join(lines, "\n")
}

// homeRelative recognises "~/.ssh", and a hidden name that the code before it joins to the home: Path.home() / ".ssh".
func homeRelative(before, text string) (rest string, ok bool) {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		return rest, true
	}
	rest = strings.TrimPrefix(text, "/")
	joinedTo := strings.TrimRight(before, " ,+/)]")
	endsInHome := func(sign string) bool { return strings.HasSuffix(joinedTo, strings.TrimSuffix(sign, ")")) }
	return rest, strings.HasPrefix(rest, ".") && slices.ContainsFunc(strings.Fields(homeSigns+` '~' "~"`), endsInHome)
}

// patched returns the files that a patch for apply_patch names.
func patched(patch string) (files []Mention) {
	for line := range strings.Lines(patch) {
		if verb, file, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(verb, "*** ") {
			files = append(files, Mention{Path: clip(Word{Text: strings.TrimSpace(file)}).Text})
		}
	}
	return files
}

// nextString finds the first string literal at or after from, outside comments.
func nextString(code string, from int) (start int, text string, end int) {
	for start = from; start < len(code); start++ {
		c := code[start]
		if (c == '#' || strings.HasPrefix(code[start:], "//")) && (start == 0 || code[start-1] <= ' ') {
			line, _, _ := strings.Cut(code[start:], "\n")
			start += len(line)
			continue
		}
		if c != '\'' && c != '"' && c != '`' {
			continue
		}
		quote := code[start : start+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[start:], triple) {
			quote = triple
		}
		for end = start + len(quote); end < len(code); end++ {
			switch {
			case code[end] == '\\':
				end++
			case strings.HasPrefix(code[end:], quote):
				return start, code[start+len(quote) : end], end + len(quote)
			case code[end] == '\n' && len(quote) == 1 && c != '`':
				return start, "", end
			}
		}
		break
	}
	return -1, "", len(code)
}

// calledName returns the function whose first argument follows the given code.
func calledName(before string) string {
	before = strings.TrimRight(strings.TrimSuffix(before, "f"), "( ")
	return before[strings.LastIndexFunc(before, func(r rune) bool { return !isNameRune(r) })+1:]
}

func holdsAny(code, signs string) bool {
	for sign := range strings.FieldsSeq(signs) {
		if strings.Contains(code, sign) {
			return true
		}
	}
	return false
}

func (w *walker) notable(text string) bool {
	for part := range strings.SplitSeq(text, "/") {
		if len(part) > 2 && part[0] == '.' {
			return true
		}
	}
	for _, v := range w.script.place.Vars {
		if v.Value != "" && strings.HasPrefix(text, v.Value) {
			return true
		}
	}
	return false
}
