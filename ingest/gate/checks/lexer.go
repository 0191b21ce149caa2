package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// language is as much of a syntax as it takes to tell comments from code and strings.
type language struct {
	line   string
	blocks bool
	// long are the quotes that may span lines, and raw is the one of them that knows no escapes.
	long []string
	raw  string
	// spaced says that the line marker counts only after white space, as in a shell.
	spaced bool
	// plainDocs says that an ordinary comment above a declaration is its documentation.
	plainDocs  bool
	docstrings bool
}

func languageOf(file string) *language {
	switch path.Ext(file) {
	case ".go":
		return &language{line: "//", blocks: true, long: []string{"`"}, raw: "`", plainDocs: true}
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return &language{line: "//", blocks: true, long: []string{"`"}}
	case ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".swift", ".scala", ".dart", ".php", ".rs", ".zig":
		return &language{line: "//", blocks: true, long: []string{`"""`}}
	case ".py", ".pyi":
		return &language{line: "#", long: []string{`"""`, `'''`}, docstrings: true}
	case ".rb", ".sh", ".bash", ".zsh":
		return &language{line: "#", spaced: true, plainDocs: true}
	case ".sql":
		return &language{line: "--", blocks: true}
	case ".lua":
		return &language{line: "--", plainDocs: true}
	}
	return nil
}

// source is a file taken apart.
type source struct {
	lang *language
	// lines are as written, and code is the same without comments.
	lines, code []string
	comments    []comment
}

// comment is a block comment, a docstring, or line comments that follow one another.
type comment struct {
	// first is the index of its first line, and text has each of its lines without markers.
	first int
	text  []string
	doc   bool
	// docstring says that it follows what it documents, and joinable that a line comment may continue it.
	docstring, joinable bool
}

var heredoc = pattern(`^<<[-~]?\s*['"]?([A-Z][A-Z_]*)`)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// lexer walks a text once. Its code is the text so far without comments, line for line.
type lexer struct {
	source
	text string
	at   int
	row  int
	// bare says that the current line holds no code so far.
	bare bool
	kept strings.Builder
}

func (l *language) lex(text string) source {
	x := &lexer{source: source{lang: l, lines: strings.Split(text, "\n")}, text: text, bare: true}
	for x.at < len(text) {
		x.step()
	}
	x.code = strings.Split(x.kept.String(), "\n")
	return x.source
}

func (x *lexer) step() {
	rest, lang := x.text[x.at:], x.lang
	long := slices.IndexFunc(lang.long, func(quote string) bool { return strings.HasPrefix(rest, quote) })
	switch {
	case strings.HasPrefix(rest, lang.line) && x.mayComment():
		line, _, _ := strings.Cut(rest, "\n")
		x.lineComment(line)
	case lang.blocks && strings.HasPrefix(rest, "/*"):
		whole := rest[:closing(rest, "/*", "*/", false)]
		x.blockComment(whole, comment{doc: strings.HasPrefix(whole, "/**") || strings.HasPrefix(whole, "/*!")})
	case long >= 0:
		quote := lang.long[long]
		whole := rest[:closing(rest, quote, quote, quote != lang.raw)]
		if before := strings.TrimSpace(x.kept.String()); lang.docstrings && x.bare && (before == "" || strings.HasSuffix(before, ":")) {
			x.blockComment(whole, comment{doc: true, docstring: true})
		} else {
			x.keep(len(whole))
		}
	case rest[0] == '"' || rest[0] == '\'':
		x.quoted(rest)
	case rest[0] == '\\':
		x.keep(min(2, len(rest)))
	case lang.spaced && rest[0] == '<' && heredoc().MatchString(rest):
		x.keep(closing(rest, "<<", "\n"+heredoc().FindStringSubmatch(rest)[1], false))
	default:
		x.keep(1)
	}
}

func (x *lexer) mayComment() bool {
	if x.bare {
		return true
	}
	before := x.text[x.at-1]
	// After a colon it is the rest of a URL, in markup.
	return before == ' ' || before == '\t' || (!x.lang.spaced && (before != ':' || x.lang.line != "//"))
}

// quoted takes a quote that is not closed on its line for an apostrophe or a lifetime.
func (x *lexer) quoted(rest string) {
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		if rest[i] == rest[0] {
			x.keep(i + 1)
			return
		}
		if rest[i] == '\\' {
			i++
		}
	}
	x.keep(1)
}

// closing returns the length of text up to and including the first end after its opening.
func closing(text, opening, end string, escapes bool) int {
	for i := len(opening); i < len(text); i++ {
		if strings.HasPrefix(text[i:], end) {
			return i + len(end)
		}
		if escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

func (x *lexer) keep(n int) {
	for _, b := range []byte(x.text[x.at : x.at+n]) {
		x.bare = b == '\n' || (x.bare && (b == ' ' || b == '\t'))
		if b == '\n' {
			x.row++
		}
		x.kept.WriteByte(b)
	}
	x.at += n
}

func (x *lexer) lineComment(line string) {
	x.at += len(line)
	text := strings.TrimSpace(strings.TrimLeft(line, x.lang.line))
	doc := strings.HasPrefix(line, "///") || strings.HasPrefix(line, "//!")
	if doc {
		text = strings.TrimSpace(strings.TrimPrefix(text, "!"))
	}
	if n := len(x.comments) - 1; x.bare && n >= 0 {
		if above := &x.comments[n]; above.joinable && above.doc == doc && above.first+len(above.text) == x.row {
			above.text = append(above.text, text)
			return
		}
	}
	x.comments = append(x.comments, comment{first: x.row, text: []string{text}, doc: doc, joinable: x.bare})
}

func (x *lexer) blockComment(whole string, c comment) {
	c.first = x.row
	for line := range strings.SplitSeq(whole, "\n") {
		c.text = append(c.text, strings.Trim(line, "/*!\"' \t"))
	}
	x.comments = append(x.comments, c)
	x.kept.WriteString(strings.Repeat("\n", len(c.text)-1))
	x.at, x.row = x.at+len(whole), x.row+len(c.text)-1
}
