package redact

import "strings"

// shape describes a vendor's token: one of some prefixes, then at least minBody bytes of one class.
type shape struct {
	kind Kind
	// prefixes are separated by spaces.
	prefixes string
	// body may include dot, for a token of several parts.
	body    class
	minBody int
	// maxBody is set where the prefix is so short that other text has it too. Such a token must stand alone and look generated.
	maxBody int
}

// layout describes a token that has no prefix to be known by.
type layout struct {
	kind  Kind
	parts []part
}

// part is a run of one class, and the text that follows it.
type part struct {
	class       class
	least, most int
	then        string
}

// prefixed is a shape under one of its prefixes.
type prefixed struct {
	prefix string
	*shape
}

var shapesByInitial = indexShapes()

func indexShapes() (index [256][]prefixed) {
	for i := range shapes {
		for prefix := range strings.FieldsSeq(shapes[i].prefixes) {
			index[prefix[0]] = append(index[prefix[0]], prefixed{prefix, &shapes[i]})
		}
	}
	return index
}

// shapedToken returns the length and kind of the token that text starts with, or 0.
// alone says that text is not the rest of a longer word or path.
func shapedToken(text string, alone bool) (int, Kind) {
	if strings.HasPrefix(text, "eyJ") {
		if length := jwtLength(text); length > 0 {
			return length, JWT
		}
	}
	for _, candidate := range shapesByInitial[at(text, 0)] {
		if !strings.HasPrefix(text, candidate.prefix) || candidate.maxBody > 0 && !alone {
			continue
		}
		if length := candidate.bodyLength(text[len(candidate.prefix):]); length > 0 {
			return len(candidate.prefix) + length, candidate.kind
		}
	}
	for i := 0; alone && i < len(layouts); i++ {
		if length := layouts[i].length(text); length > 0 {
			return length, layouts[i].kind
		}
	}
	return 0, ""
}

// bodyLength is the length of the body that text starts with, or 0.
func (s *shape) bodyLength(text string) int {
	if s.maxBody > 0 {
		text = text[:min(len(text), s.maxBody+2*longRun)] // This keeps the scan linear.
	}
	end := skip(text, 0, s.body&^dot)
	for s.body&dot != 0 && at(text, end) == '.' {
		// A dot may also end a sentence, or start a file's extension.
		next := skip(text, end+1, s.body&^dot)
		if piece := text[end+1 : next]; len(piece) < longRun && (len(piece) < 6 || !has(piece, digit|upper)) {
			break
		}
		end = next
	}
	if end < s.minBody || s.maxBody > 0 && (end > s.maxBody || is(at(text, end), tokenByte) || !generated(text[:end])) {
		return 0
	}
	return end
}

func (l *layout) length(text string) int {
	end := 0
	for _, p := range l.parts {
		next := skip(text[:min(len(text), end+p.most)], end, p.class)
		if next-end < p.least || !strings.HasPrefix(text[next:], p.then) {
			return 0
		}
		end = next + len(p.then)
	}
	if is(at(text, end), alnum) || !generated(text[:end]) {
		return 0
	}
	return end
}

// maxJWTHeader bounds the search for a header's end, which keeps the scan linear.
const maxJWTHeader = 8 << 10

func jwtLength(text string) int {
	header := skip(text[:min(len(text), maxJWTHeader)], 0, urlSafe)
	if !strings.HasPrefix(text[header:], ".e") {
		return 0
	}
	claims := skip(text, header+1, urlSafe)
	if at(text, claims) != '.' {
		return 0
	}
	return skip(text, claims+1, urlSafe)
}

// shapeOr gives a value the kind of the token that it is, so that a secret has one placeholder
// wherever it appears.
func shapeOr(kind Kind, value string) Kind {
	if length, shaped := shapedToken(value, true); length > 0 && length == len(value) {
		return shaped
	}
	return kind
}
