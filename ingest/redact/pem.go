package redact

import "strings"

const (
	pemBegin = "-----BEGIN"
	pemEnd   = "-----END"
	// minKeyLine is the shortest line of a key, but for its last.
	minKeyLine = 20
	// maxKeyGap is the most that may stand between two lines: a line number, indentation, quotes.
	maxKeyGap = 48
)

// privateKey handles the BEGIN marker at i. A key that is cut short, has line numbers or is split
// over string literals is still masked; the marker alone, as code has it, is not.
func (s *scanner) privateKey(i int) int {
	pos := markerEnd(s.text, i)
	if pos == i {
		return i
	}
	start, lines := i, 0
	// extend takes text[from:to] into the key. Quotes and the like before it stay as they are.
	extend := func(from, to int) {
		if !blank(s.text[pos:from]) {
			s.add(start, pos, PrivateKey)
			start = from
		}
		pos = to
	}
	for {
		from, to := nextKeyLine(s.text, pos)
		if to-from < minKeyLine && (lines == 0 || to == from || !endFollows(s.text, to)) {
			break
		}
		extend(from, to)
		lines++
	}
	if lines == 0 {
		return i
	}
	if from := skipKeyGap(s.text, pos); strings.HasPrefix(s.text[from:], pemEnd) && markerEnd(s.text, from) > from {
		extend(from, markerEnd(s.text, from))
	}
	return s.add(start, pos, PrivateKey)
}

// markerEnd returns the end of the private key's marker at i, or i if it marks something else.
func markerEnd(text string, i int) int {
	const dashes = "-----"
	label, _, closed := strings.Cut(text[i+len(dashes):min(len(text), i+64)], dashes)
	if !closed || !strings.Contains(label, " PRIVATE KEY") || strings.Trim(label, "ABCDEFGHIJKLMNOPQRSTUVWXYZ2 ") != "" {
		return i
	}
	return i + len(label) + 2*len(dashes)
}

func endFollows(text string, i int) bool {
	return strings.HasPrefix(text[skipKeyGap(text, i):], pemEnd)
}

// nextKeyLine finds the base64 that follows i, past the headers of an encrypted key.
func nextKeyLine(text string, i int) (from, to int) {
	from = skipKeyGap(text, i)
	for _, header := range [...]string{"Proc-Type: ", "DEK-Info: "} {
		if strings.HasPrefix(text[from:], header) {
			from = skipKeyGap(text, skip(text, skip(text, from+len(header), urlSafe)+1, alnum))
		}
	}
	to = skip(text, from, base64)
	for at(text, to) == '=' {
		to++
	}
	return from, to
}

// skipKeyGap passes over what stands between two lines of a key.
func skipKeyGap(text string, i int) int {
	i = min(i, len(text))
	for limit := min(len(text), i+maxKeyGap); i < limit; {
		c := text[i]
		switch {
		case c == '\\' && at(text, i+1) == 'u':
			i = min(len(text), i+len(`\u2192`))
		case c == '\\' && i+1 < len(text):
			i += 2
		case is(c, base64):
			// Digits alone are a line number, and a lone + joins strings or marks a diff.
			end := skip(text, i, base64)
			if word := text[i:end]; word != "+" && (len(word) > 7 || !only(word, digit)) {
				return i
			}
			i = end
		case strings.HasPrefix(text[i:], pemEnd) || strings.IndexByte(";|&<>()$`[", c) >= 0:
			return i
		default:
			i++
		}
	}
	return i
}

// blank reports whether gap is only white space, escaped or not.
func blank(gap string) bool {
	for i := 0; i < len(gap); i++ {
		if gap[i] == '\\' && strings.IndexByte("nrt", at(gap, i+1)) >= 0 {
			i++
		} else if gap[i] > ' ' {
			return false
		}
	}
	return true
}
