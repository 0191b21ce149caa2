package redact

import "strings"

// span is one secret's place in the text.
type span struct {
	start, end int
	kind       Kind
}

// scanner collects the spans of one text, in order and without overlap.
type scanner struct {
	text  string
	level Level
	found []span
}

// longRun is the shortest run of token bytes that can hold a token or a random string.
const longRun = 16

// scan passes over text once. Its loop has no branch that depends on where words end: it stops
// only at the few bytes that can announce a secret, and where a run of token bytes grows long.
func scan(text string, level Level) []span {
	s := scanner{text: text, level: level}
	run := uint8(0)
	for i := 0; i < len(text); i++ {
		c := text[i]
		run = (run + 1) & runMask[c]
		if (run|stopAt[c])&longRun == 0 {
			continue
		}
		var next int
		switch {
		case run == longRun:
			next = s.tokenRun(i - longRun + 1)
		case c == '-':
			next = s.dash(i)
		case c == '|':
			next = s.pipe(i)
		default:
			next = s.separator(i)
		}
		if next > i {
			i, run = next-1, 0
		}
	}
	return s.found
}

// add records a secret and returns where to go on. It takes the place of any that were found inside it.
func (s *scanner) add(start, end int, kind Kind) int {
	if s.level&ForModel != 0 && dummy(kind, s.text[start:end]) {
		return end
	}
	for len(s.found) > 0 && s.found[len(s.found)-1].end > start {
		last := s.found[len(s.found)-1]
		start, end, s.found = min(start, last.start), max(end, last.end), s.found[:len(s.found)-1]
	}
	s.found = append(s.found, span{start, end, kind})
	return end
}

// readsNames reports whether values are judged by their names.
func (s *scanner) readsNames() bool { return s.level&(Named|ForModel) != 0 }

// dash handles a '-' at i. Like the other handlers it returns where to go on, or i to do nothing.
func (s *scanner) dash(i int) int {
	if strings.HasPrefix(s.text[i:], pemBegin) {
		return s.privateKey(i)
	}
	if s.readsNames() && i > 0 && isSpace(s.text[i-1]) {
		return s.flagValue(i)
	}
	return i
}

// separator handles a ':' or '=' at i.
func (s *scanner) separator(i int) int {
	if strings.HasPrefix(s.text[i:], "://") {
		return s.url(i)
	}
	if strings.HasSuffix(s.text[:i+1], placeholderPrefix) {
		return i + len(placeholderName(s.text[i+1:]))
	}
	if s.readsNames() {
		return s.namedValue(i)
	}
	return i
}

// tokenRun handles the long run of token bytes that begins at start.
func (s *scanner) tokenRun(start int) int {
	end := skip(s.text, start, tokenByte)
	if strings.HasSuffix(s.text[start:end], pemBegin) {
		if marker := end - len(pemBegin); marker > start {
			return marker
		}
	}
	start += escapeTail(s.text, start)
	if s.opaque(start) {
		return end
	}
	if next := s.tokenAcross(start); next > start {
		return next
	}
	plain := start
	for i := start; i < end; {
		length, kind := shapedToken(s.text[i:], i == start)
		if length == 0 {
			i = skip(s.text, i, alnum) + 1
			continue
		}
		s.randomString(plain, i)
		i = s.add(i, i+length, kind)
		plain = i
	}
	return max(plain, s.randomString(plain, end))
}

// tokenAcross masks a token that begins shortly before the long run at start, as one does that has a dot after its prefix.
// It returns the token's end, or else 0.
func (s *scanner) tokenAcross(start int) int {
	const longestLead = 40
	if c := at(s.text, start-1); c != '.' && c != '~' && c != ':' {
		return 0
	}
	for i := skipBack(s.text, start-1, urlSafe|dot|tilde, longestLead); i < start-1; i = skip(s.text, i, alnum) + 1 {
		i += escapeTail(s.text, i)
		if length, kind := shapedToken(s.text[i:], true); i+length > start {
			return s.add(i, i+length, kind)
		}
	}
	return 0
}

// escapeTail counts the bytes at i that finish an escape begun before it: the n of \n, the 3D of
// %3D, the 31m of a terminal colour. They belong to no token.
func escapeTail(text string, i int) int {
	if i == 0 || i+5 > len(text) {
		return 0
	}
	switch text[i-1] {
	case '\\':
		if text[i] == 'u' && skip(text[:i+5], i+1, hexDigit) == i+5 {
			return 5
		}
		if strings.IndexByte("nrtbf/", text[i]) >= 0 {
			return 1
		}
	case '%':
		if is(text[i], hexDigit) && is(text[i+1], hexDigit) {
			return 2
		}
	case '[', ';':
		if end := skip(text[:i+3], i, digit); end > i && text[end] == 'm' {
			return end + 1 - i
		}
	}
	return 0
}

// opaque reports whether the value at i is a provider's signature or encrypted reasoning. Those
// look random but are no secret, and a session cannot be restored if they are changed.
func (s *scanner) opaque(i int) bool {
	if i == 0 || s.text[i-1] != '"' {
		return false
	}
	key := strings.TrimRight(s.text[max(0, i-32):i], `\": `)
	return strings.HasSuffix(key, `"signature`) || strings.HasSuffix(key, `"thoughtSignature`) ||
		strings.HasSuffix(key, `"encrypted_content`)
}
