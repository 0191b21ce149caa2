package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// A syntax tree takes up to 90 times the memory of its text, so of a longer command only the first lines are read.
	maxParsedBytes = 2 << 20
	headBytes      = 64 << 10
	maxNesting     = 100  // of statements, substitutions and inner shells
	maxStackFrames = 3000 // of the parser, which sets no limit of its own
	shallowBytes   = 4096 // a text this short cannot overflow the stack
	maxWordBytes   = 1024 // a longer word is prose or data, and is clipped
	// Expanding variables, loops and inner shells may cost this much, plus
	// workPerByte for each byte of the command, counted in bytes produced.
	baseWork    = 1 << 20
	workPerByte = 16
	stepWork    = 16 // the price of one word or statement, besides its text

	destructiveVerbs = "rm rmdir unlink shred truncate dd mkfs wipefs -delete --delete destroy delete --force --mirror --hard DROP TRUNCATE"
)

var (
	errTooDeep = errors.New("nested too deeply")
	errParser  = errors.New("the shell parser failed")
)

// TooLong stands for a command that was too long to be received at all.
const TooLong = "# (too long to be received)"

// Parse works out the structure of a command that would run at the given
// place. It never fails: text that cannot be parsed marks the script Broken.
// Time and memory are linear in the length of the command.
func Parse(command string, at Place) *Script {
	w := newWalker(at, baseWork+workPerByte*min(len(command), maxParsedBytes))
	w.script.Unread = command == TooLong
	if len(command) > maxParsedBytes {
		w.script.Broken, w.script.Unread = true, true
		command = command[:strings.LastIndexByte(command[:headBytes], '\n')+1]
	}
	command = strings.ReplaceAll(strings.TrimPrefix(command, "\ufeff"), "\x00", "")
	w.program(strings.ToValidUTF8(command, "\ufffd"))
	w.script.Unread = w.script.Unread || w.work <= 0
	return w.script
}

// program walks the whole text of one shell, then what it left for later.
func (w *walker) program(text string) {
	outer := w.later
	w.later = nil
	w.source(text)
	for i := 0; i < len(w.later); i++ {
		w.later[i]()
	}
	w.later = outer
}

// source walks text in the current shell, as eval does.
func (w *walker) source(text string) {
	if w.depth >= maxNesting || !w.spend(len(text)) {
		w.script.Unread = true
		w.giveUp(text)
		return
	}
	outer := w.text
	w.text = text
	w.depth++
	stmts, rest := w.parse(text)
	w.stmts(stmts)
	if rest != "" {
		w.giveUp(rest)
		w.salvage(rest)
	}
	w.depth--
	w.text = outer
}

// parse returns the leading statements that are well formed, and the text after them.
func (w *walker) parse(text string) (stmts []*syntax.Stmt, rest string) {
	stmts, err := statements(w.bash, text)
	if err == nil {
		return stmts, ""
	}
	if errors.Is(err, errTooDeep) || errors.Is(err, errParser) {
		w.script.Unread = true
	}
	// Shells let the end of the input close a here-document.
	if _, quoted, ok := strings.Cut(err.Error(), "unclosed here-document "); ok {
		if closed, err := statements(w.bash, text+"\n"+strings.Trim(quoted, "`'\"")+"\n"); err == nil {
			return closed, ""
		}
	}
	if zsh, err := statements(syntax.NewParser(syntax.Variant(syntax.LangZsh)), text); err == nil {
		return zsh, ""
	}
	if len(stmts) == 0 {
		return nil, text
	}
	return stmts, text[min(int(stmts[len(stmts)-1].End().Offset()), len(text)):]
}

func statements(parser *syntax.Parser, text string) (stmts []*syntax.Stmt, err error) {
	defer func() {
		// A fault in the parser must leave the command judged, as broken.
		if recover() != nil {
			stmts, err = nil, errParser
		}
	}()
	var input io.Reader = strings.NewReader(text)
	if len(text) > shallowBytes {
		input = shallowReader{input}
	}
	for stmt, failure := range parser.StmtsSeq(input) {
		if failure != nil {
			err = failure
		} else if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	return stmts, err
}

// shallowReader stops feeding a parser that has recursed too far. A stack
// overflow cannot be recovered from, and the parser reads in small pieces.
type shallowReader struct{ text io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxStackFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

// salvage walks whichever lines and list items of broken text parse by themselves.
func (w *walker) salvage(text string) {
	for piece := range strings.FieldsFuncSeq(strings.NewReplacer("&&", ";", "||", ";").Replace(text), func(r rune) bool {
		return r == '\n' || r == ';'
	}) {
		piece = strings.Trim(piece, " \t(){")
		if first, rest, _ := strings.Cut(piece, " "); Listed("if then else elif while until do", first) {
			piece = rest
		}
		if !w.spend(len(piece) + 8*stepWork) {
			return
		}
		if stmts, err := statements(w.bash, piece); err == nil {
			w.stmts(stmts)
		}
	}
}

// giveUp records that text was not understood, and any destructive verb in it.
func (w *walker) giveUp(text string) {
	w.script.Broken = true
	if w.script.Suspect != "" {
		return
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|(){}`'\"\\", r) }) {
		word = word[strings.LastIndexByte(word, '/')+1:]
		if strings.HasPrefix(word, "mkfs.") {
			word = "mkfs"
		}
		if len(word) > 1 && Listed(destructiveVerbs, word) {
			w.script.Suspect = word
			return
		}
	}
}

// abandon gives up on a part of the syntax tree, by searching the whole command once.
func (w *walker) abandon() {
	if !w.abandoned {
		w.abandoned, w.script.Unread = true, true
		w.giveUp(w.text)
	}
}

func (w *walker) spend(work int) bool {
	w.work -= work
	return w.work > 0
}
