package adapterkit

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/schema"
)

// JSON is the text of a value that is known to be valid; empty if there is none.
// Transcripts are mostly long strings that nobody wants, and JSON steps over
// them many times faster than a parser that looks at every byte.
type JSON string

// Members yields the members of an object, and nothing for any other value.
func (j JSON) Members() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		if !j.IsObject() {
			return
		}
		for rest := j[1:]; ; {
			var name, value JSON
			name, rest = rest.next()
			value, rest = rest.next()
			if value == "" || !yield(name.Str(), value) {
				return
			}
		}
	}
}

// Elements yields the elements of an array, and nothing for any other value.
func (j JSON) Elements() iter.Seq[JSON] {
	return func(yield func(JSON) bool) {
		if !j.IsArray() {
			return
		}
		for value, rest := j[1:].next(); value != "" && yield(value); value, rest = rest.next() {
		}
	}
}

// next splits off the first value, after any separator. It is empty at a closing bracket.
func (j JSON) next() (value, rest JSON) {
	for j != "" && (j[0] <= ' ' || j[0] == ',' || j[0] == ':') {
		j = j[1:]
	}
	depth := 0
	for i := 0; i < len(j); i++ {
		switch c := j[i]; {
		case c == '"':
			i = j.closingQuote(i)
			if depth == 0 {
				return j[:i+1], j[i+1:]
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c <= ' ' || c == ',' || c == '}' || c == ']'):
			return j[:i], j[i:]
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return j[:i+1], j[i+1:]
			}
		}
	}
	return j, ""
}

func (j JSON) closingQuote(opening int) int {
	for at := opening; ; {
		ahead := strings.IndexByte(string(j[at+1:]), '"')
		if ahead < 0 {
			return len(j) - 1
		}
		at += ahead + 1
		slashes := 0
		for j[at-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return at
		}
	}
}

// Get follows a path of member names. A member that is null counts as missing.
func (j JSON) Get(path ...string) JSON {
	if len(path) == 0 {
		return j
	}
	for name, value := range j.Members() {
		if name == path[0] && value != "null" {
			return value.Get(path[1:]...)
		}
	}
	return ""
}

// IsObject reports whether the value is an object.
func (j JSON) IsObject() bool { return j != "" && j[0] == '{' }

// IsArray reports whether the value is an array.
func (j JSON) IsArray() bool { return j != "" && j[0] == '[' }

func (j JSON) isString() bool { return len(j) > 1 && j[0] == '"' }

// Str decodes a string. Any other value gives "".
func (j JSON) Str() string {
	if !j.isString() {
		return ""
	}
	// The common escapes are undone here, for speed. A string with any other goes to the library.
	plain, rest, escaped := strings.Cut(string(j[1:len(j)-1]), `\`)
	if !escaped {
		return plain
	}
	var text strings.Builder
	text.Grow(len(j))
	for ; escaped; plain, rest, escaped = strings.Cut(rest[1:], `\`) {
		const letters, meanings = `nt"\r/bf`, "\n\t\"\\\r/\b\f"
		at := strings.Index(letters, rest[:min(len(rest), 1)])
		if at < 0 || rest == "" {
			return gjson.Parse(string(j)).Str
		}
		text.WriteString(plain)
		text.WriteByte(meanings[at])
	}
	text.WriteString(plain)
	return text.String()
}

// Word gives a name or an id as a short string of its own.
func (j JSON) Word() string { return Word(j.Result()) }

// True reports whether the value is true.
func (j JSON) True() bool { return j == "true" }

// Int gives a number, without its fraction. Any other value gives 0.
func (j JSON) Int() int64 {
	if whole, err := strconv.ParseInt(string(j), 10, 64); err == nil {
		return whole
	}
	if number, _ := strconv.ParseFloat(string(j), 64); math.Abs(number) < math.MaxInt64 {
		return int64(number)
	}
	return math.MaxInt64
}

// Time reads RFC 3339, or seconds or milliseconds since 1970. What is no plausible time gives 0.
func (j JSON) Time() schema.Time {
	const leastMilliseconds = 1e11
	var at time.Time
	switch number := j.number(); {
	case number >= leastMilliseconds:
		at = time.UnixMilli(number)
	case number > 0:
		at = time.Unix(number, 0)
	case j != "":
		at = parseTime(j.Str())
	}
	if year := at.Year(); year < 2000 || year > 2200 {
		return 0
	}
	return schema.At(at)
}

// parseTime reads the usual forms of ISO 8601. One without a zone is in UTC, and anything else is the zero time.
func parseTime(text string) time.Time {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	return time.Time{}
}

func (j JSON) number() int64 {
	if j == "" || j.isString() {
		return 0
	}
	return j.Int()
}

// Result converts the value for code that reads hooks as well.
func (j JSON) Result() gjson.Result {
	if j.isString() {
		return gjson.Result{Type: gjson.String, Raw: string(j), Str: j.Str()}
	}
	return gjson.Parse(string(j))
}
