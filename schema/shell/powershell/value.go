package powershell

import (
	"slices"
	"strings"
)

// maxKnownBytes bounds the output that is followed from one command to the next.
const maxKnownBytes = 2048

// piece is literal text, or else Bash that expands.
type piece struct {
	text    string
	expands bool
}

// word is one string, and value a list of them.
type (
	word  []piece
	value []word
)

func literal(text string) word { return word{{text: text}} }

func variable(name string) word { return word{{text: `"${` + name + `[@]}"`, expands: true}} }

// unknown is a value that is made from others in a way that is not followed. It holds them, since they may run commands.
func unknown(from ...value) value {
	result := variable("ps_unknown")
	for _, v := range from {
		for _, w := range v {
			for _, part := range w {
				if part.expands {
					result = append(result, part)
				}
			}
		}
	}
	return value{result}
}

func (v value) orUnknown() value {
	if v == nil {
		return unknown()
	}
	return v
}

func (v value) size() (bytes int) {
	for _, w := range v {
		for _, part := range w {
			bytes += 1 + len(part.text)
		}
	}
	return bytes
}

func (v value) bash() string {
	words := make([]string, len(v))
	for i, w := range v {
		words[i] = w.bash()
	}
	return strings.Join(words, " ")
}

// bash spells a word as a path would be meant: with forward slashes, and with ~ and wildcards working even in quotes.
func (w word) bash() string {
	var out strings.Builder
	for i, part := range w {
		if part.expands {
			out.WriteString(part.text)
			continue
		}
		text := strings.ReplaceAll(part.text, `\`, "/")
		if i == 0 && (text == "~" || strings.HasPrefix(text, "~/")) {
			out.WriteString(`"$HOME"`)
			text = text[1:]
		}
		out.WriteString("'" + quoting.Replace(text) + "'")
	}
	if out.Len() == 0 {
		return "''"
	}
	return out.String()
}

var quoting = strings.NewReplacer("'", `'\''`, "*", "'*'", "?", "'?'")

// text returns a word that is all literal.
func (w word) text() (text string, known bool) {
	var out strings.Builder
	for _, part := range w {
		if part.expands {
			return "", false
		}
		out.WriteString(part.text)
	}
	return out.String(), true
}

// joined puts each of left before each of right, with a separator between.
func joined(left value, separator string, right value) value {
	if (len(left) > 1 || len(right) > 1) && left.size()*len(right)+right.size()*len(left) > maxKnownBytes {
		return unknown(left, right)
	}
	var all value
	for _, l := range left {
		for _, r := range right {
			all = append(all, slices.Concat(l, literal(separator), r))
		}
	}
	return all
}
