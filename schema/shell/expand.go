package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	substituted = "$(...)"     // stands for a command's output
	pipeFile    = "/dev/fd/63" // stands for <(…)
	maxFields   = 1024         // that one word may expand to
)

// field is a word on its way to becoming an argument.
type field struct {
	Word
	from Span   // the commands whose output it holds
	data string // that output, when the command line spells it out
	// listed marks a pattern for the files that a command lists. There may be none, which leaves the word empty.
	listed bool
}

// number stands for any integer, which cannot change the directory a path is in.
var number = literal("0")

func literal(text string) field { return field{Word: Word{Text: text}} }

func unknown(text string, from Span) field { return field{Word: Word{text, Unknown}, from: from} }

func words(fields []field) []Word {
	if len(fields) == 0 {
		return nil
	}
	out := make([]Word, len(fields))
	for i, f := range fields {
		out[i] = f.Word
	}
	return out
}

// clip shortens a long word to its two ends.
func clip(word Word) Word {
	if len(word.Text) > maxWordBytes {
		const end = maxWordBytes / 4
		word.Text = word.Text[:end] + "…" + word.Text[len(word.Text)-end:]
	}
	if !utf8.ValidString(word.Text) {
		word.Text = strings.ToValidUTF8(word.Text, "\ufffd")
	}
	return word
}

// fields expands the words of a command into its arguments.
func (w *walker) fields(list []*syntax.Word) []field {
	out := make([]field, 0, len(list))
	for _, word := range list {
		w.spend(stepWork)
		if len(word.Parts) == 1 {
			if lit, ok := word.Parts[0].(*syntax.Lit); ok && !strings.ContainsAny(lit.Value, `\~{*?[`) {
				w.spend(len(lit.Value))
				out = append(out, literal(lit.Value))
				continue
			}
		}
		out = append(out, w.expand(withBraces(word), true)...)
	}
	return out
}

// withBraces returns the word with its {a,b} parsed, unless there are absurdly many.
func withBraces(word *syntax.Word) *syntax.Word {
	braces := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	if braces == 0 || braces > maxValues {
		return word
	}
	split := *word
	syntax.SplitBraces(&split)
	return &split
}

// joined expands a word that is neither split nor globbed, to its first possible value.
func (w *walker) joined(word *syntax.Word) field {
	if word == nil {
		return field{}
	}
	return w.expand(word, false)[0]
}

// Unquoted blanks in a value are held as this byte, which no command contains, until fields are split.
const fieldBreak = "\x00"

// expand returns each value that a word may have, split into fields if asked.
func (w *walker) expand(word *syntax.Word, split bool) []field {
	values := w.parts(word.Parts, !split, true)
	if !split {
		return values
	}
	var out []field
	for _, value := range values {
		if !strings.Contains(value.Text, fieldBreak) {
			out = append(out, value)
			continue
		}
		for text := range strings.SplitSeq(value.Text, fieldBreak) {
			if text != "" {
				piece := value
				piece.Text = text
				out = append(out, piece)
			}
		}
	}
	return out
}

// parts joins the parts of a word. It returns at least one value.
func (w *walker) parts(parts []syntax.WordPart, quoted, leading bool) []field {
	if w.depth >= maxNesting {
		w.abandon()
		return []field{unknown(substituted, Span{})}
	}
	w.depth++
	defer func() { w.depth-- }()
	values := []field{{}}
	// Parts with one value gather in run, so that a word of many parts is not copied once for each.
	var run field
	var text strings.Builder
	flush := func() {
		run.Text = text.String()
		values = w.concat(values, []field{run})
		run = field{}
		text.Reset()
	}
	for i, part := range parts {
		next := w.part(part, quoted, leading && i == 0)
		if len(parts) == 1 {
			return next
		}
		if len(next) > 0 && next[0].listed {
			next = []field{unknown(substituted, next[0].from)}
		}
		if len(next) == 1 {
			text.WriteString(next[0].Text)
			run.State, run.from = max(run.State, next[0].State), run.from.join(next[0].from)
			continue
		}
		flush()
		values = w.concat(values, next)
	}
	flush()
	return values
}

func (w *walker) concat(heads, tails []field) []field {
	if len(heads)*len(tails) > maxFields || w.work <= 0 && len(heads)*len(tails) > 1 {
		return []field{unknown(substituted, heads[0].from.join(tails[0].from))}
	}
	out := make([]field, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			w.spend(len(head.Text) + len(tail.Text) + stepWork)
			out = append(out, field{Word: Word{head.Text + tail.Text, max(head.State, tail.State)}, from: head.from.join(tail.from)})
		}
	}
	return out
}

func (w *walker) part(part syntax.WordPart, quoted, leading bool) []field {
	switch part := part.(type) {
	case *syntax.Lit:
		w.spend(len(part.Value))
		return w.bare(part.Value, quoted, leading)
	case *syntax.SglQuoted:
		w.spend(len(part.Value))
		if part.Dollar {
			return []field{literal(decodeEscapes(part.Value))}
		}
		return []field{literal(part.Value)}
	case *syntax.DblQuoted:
		inner := slices.Clone(part.Parts)
		for i, p := range inner {
			if lit, ok := p.(*syntax.Lit); ok {
				inner[i] = &syntax.SglQuoted{Value: unescape(lit.Value, "$`\"\\")}
			}
		}
		return w.parts(inner, true, false)
	case *syntax.ParamExp:
		return unquote(w.parameter(part), quoted)
	case *syntax.CmdSubst:
		out := w.capture(part.Stmts)
		if len(out.paths) > 0 && (out.text == "" || len(out.paths) == 1) {
			return slices.Clone(out.paths)
		}
		return []field{{Word: Word{substituted, Unknown}, from: out.from, data: out.text}}
	case *syntax.ProcSubst:
		out := w.capture(part.Stmts)
		w.substituted = out.paths
		return []field{{Word: Word{pipeFile, Unknown}, from: out.from, data: out.text}}
	case *syntax.BraceExp:
		return w.braces(part, quoted, leading)
	case *syntax.ExtGlob:
		return []field{{Word: Word{"*", Glob}}}
	default:
		w.substitutions(part)
		return []field{number}
	}
}

// bare expands text that stands outside quotes.
func (w *walker) bare(text string, quoted, leading bool) []field {
	value := literal(unescape(text, ""))
	if !quoted && hasGlob(text) {
		value.State = Glob
	}
	// A tilde also expands after the sign in a word such as of=~/disk.img.
	tilde := 0
	if name, _, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		tilde = len(name) + 1
	}
	if !leading || !strings.HasPrefix(text[tilde:], "~") {
		return []field{value}
	}
	user, rest, hasRest := strings.Cut(value.Text[tilde+1:], "/")
	home := w.lookup("HOME")[0]
	switch {
	case user == "+":
		home = field{Word: w.dir}
	case user == "-":
		home = w.lookup("OLDPWD")[0]
	case user == "root":
		home = literal("/root")
	case user != "" && home.State == Literal:
		home = literal(path.Join(path.Dir(home.Text), user))
	}
	if hasRest {
		home.Text += "/" + rest
	}
	return []field{{Word: Word{text[:tilde] + home.Text, max(home.State, value.State)}}}
}

func hasGlob(text string) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			return strings.ContainsAny(text[i:], "]*?")
		}
	}
	return false
}

// unquote prepares the values of an unquoted expansion for splitting and globbing.
func unquote(values []field, quoted bool) []field {
	if quoted {
		return values
	}
	out := slices.Clone(values)
	for i := range out {
		if hasGlob(out[i].Text) {
			out[i].State = max(out[i].State, Glob)
		}
		out[i].Text = strings.Map(func(r rune) rune {
			if r == ' ' || r == '\t' || r == '\n' {
				return 0
			}
			return r
		}, out[i].Text)
	}
	return out
}

// braces expands {a,b}. Of a sequence it gives the two ends.
func (w *walker) braces(brace *syntax.BraceExp, quoted, leading bool) []field {
	elems := brace.Elems
	if brace.Sequence {
		elems = elems[:2]
	}
	var out []field
	for _, elem := range elems {
		out = append(out, w.parts(elem.Parts, quoted, leading)...)
	}
	return out
}

// unescape removes the backslash before any of the given bytes, or before any byte if none are given.
func unescape(text, only string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (only == "" || strings.IndexByte(only, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// decodeEscapes reads the C escapes of $'…' and printf.
func decodeEscapes(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			text = strings.TrimPrefix(text, `\`)
			continue
		}
		if r != 0 {
			out.WriteRune(r)
		}
		text = rest
	}
	return out.String()
}
