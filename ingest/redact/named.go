package redact

import "strings"

// keySort says what a key's name suggests about its value.
type keySort uint8

const (
	notSecret keySort = iota
	// tokenKey names a value that is generated. Code has many variables so named.
	tokenKey
	// passwordKey names a value that a person chose, which may be a plain word.
	passwordKey
	// vagueKey ends in "key", as the names of much else do. Only a generated value is taken for a secret.
	vagueKey
)

// secretKey judges a key by how it ends: "access_token" holds a secret, while "token_count",
// "max_tokens" and "password_file" do not.
func secretKey(key string) keySort {
	ends := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if endsLike(key, suffix) {
				return true
			}
		}
		return false
	}
	switch at(key, len(key)-1) | ' ' {
	case 'd':
		if ends("password", "passwd", "_pwd") || ends("pwd") && at(key, len(key)-len(";pwd")) == ';' {
			return passwordKey
		}
	case 'e':
		if ends("passphrase") {
			return passwordKey
		} else if ends("secretkeybase", "cookie") {
			return tokenKey
		}
	case 's':
		if ends("db_pass", "smtp_pass", "mail_pass", "admin_pass", "redis_pass", "default_pass", "sshpass", "storepass", "keypass") {
			return passwordKey
		} else if ends("credentials") {
			return tokenKey
		}
	case 'n', 't', 'y', 'l', 'h':
		if ends("token", "authorization", "secret", "credential", "_auth", "apikey", "secretkey", "accesskey",
			"privatekey", "signingkey", "encryptionkey", "accountkey", "masterkey") {
			return tokenKey
		} else if ends("_key") && !ends("public_key", "publishable_key", "cache_key", "idempotency_key", "partition_key", "object_key") {
			return vagueKey
		}
	}
	return notSecret
}

// endsLike is HasSuffix without regard to case or to the - and _ between words. A _ in suffix
// requires one of the two.
func endsLike(key, suffix string) bool {
	i := len(key) - 1
	for j := len(suffix) - 1; j >= 0; j, i = j-1, i-1 {
		if suffix[j] == '_' {
			if !is(at(key, i), joiner) {
				return false
			}
			continue
		}
		if is(at(key, i), joiner) {
			i--
		}
		if at(key, i)|' ' != suffix[j] {
			return false
		}
	}
	return true
}

// assignment is how a value is attached to its key.
type assignment struct {
	sort keySort
	// tight is set for KEY=value and --key value, which are data far more often than code.
	tight bool
	// spaced is set for key = value, which is code more often than data.
	spaced bool
	// quotedOnly is set where a bare word cannot be a literal: after "key":, := and =>.
	quotedOnly bool
	// variable is set for NAME=value with the name in capitals, and for a program's flag. Neither is code.
	variable bool
	// wholeLine is set for a variable that starts its line, as in what printenv prints.
	wholeLine bool
}

// namedValue handles the ':' or '=' at i.
func (s *scanner) namedValue(i int) int {
	text, keyEnd := s.text, i
	if isSpace(at(text, keyEnd-1)) {
		// Aligned assignments have several spaces.
		for keyEnd > i-32 && isSpace(at(text, keyEnd-1)) {
			keyEnd--
		}
	}
	var how assignment
	if at(text, keyEnd-1) == ']' {
		keyEnd--
	}
	if c := at(text, keyEnd-1); c == '"' || c == '\'' {
		how.quotedOnly = true
		if keyEnd--; at(text, keyEnd-1) == '\\' {
			keyEnd--
		}
	}
	key := text[:keyEnd]
	if endsLike(key, "value") {
		key = nameOfValue(key)
	}
	if how.sort = secretKey(key); how.sort == notSecret {
		return i
	}
	name := key[skipBack(key, len(key), urlSafe, maxName):]
	if s.level&ForModel != 0 && positionToken(name) {
		return i
	}
	value := i + 1
	switch operator := text[i:min(len(text), i+2)]; operator {
	case "==", "::":
		return i
	case ":=", "=>":
		value++
		how.quotedOnly = true
	}
	how.tight = text[i] == '=' && keyEnd == i
	how.spaced = text[i] == '=' && !how.tight
	how.variable = how.tight && !has(name, lower)
	how.wholeLine = how.variable && (len(name) == len(key) || key[len(key)-len(name)-1] == '\n')
	if !how.tight {
		value = skipSpace(text, value)
	}
	return max(i, s.value(value, how))
}

// maxName bounds the search for the start of a name.
const maxName = 64

// nameOfValue returns the text up to the name that a member called "value" belongs to,
// as in {"name": "Authorization", "value": …} and in a Kubernetes container's env.
func nameOfValue(key string) string {
	const longestGap = 48
	end := len(key) - len("value")
	if end < 0 || is(at(key, end-1), urlSafe) {
		return ""
	}
	for least := max(0, end-longestGap); end > least; end-- {
		escapedBreak := key[end-1] == 'n' && at(key, end-2) == '\\'
		if !escapedBreak && strings.IndexByte("\"'\\, \t\r\n", key[end-1]) < 0 {
			break
		}
	}
	return key[:end]
}

// positionToken reports whether a name is that of a token which an agent needs to fetch the next page.
func positionToken(name string) bool {
	for _, suffix := range [...]string{"pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken", "startingtoken"} {
		if endsLike(name, suffix) {
			return true
		}
	}
	return false
}

// value masks the value at i if it is a literal, and returns its end, or else 0.
func (s *scanner) value(i int, how assignment) int {
	start, end, quoted := quotedValue(s.text, i)
	if quoted {
		start = skipScheme(s.text[:end], start)
	} else {
		if how.quotedOnly {
			return 0
		}
		if start = skipScheme(s.text, i); start > i {
			how.tight = true
		}
		end = until(s.text[:min(len(s.text), start+maxValue)], start, breaker)
		if how.wholeLine && s.level&ForModel != 0 {
			end = max(end, unbrokenLineEnd(s.text, start))
		}
		if code(s.text[start:end], s.text[end:], how) {
			return 0
		}
	}
	value := s.text[start:end]
	if !literalValue(value) || strings.HasPrefix(s.text[end:], placeholderPrefix) {
		return 0
	}
	needsProof := how.sort == vagueKey || s.level&Named == 0 && !how.variable
	if needsProof && !randomWord(value) || s.level&ForModel != 0 && dummy(NamedValue, value) {
		return 0
	}
	return s.add(start, end, namedKind(value))
}

// randomWord reports whether value is a secret by its looks, once a name suggests that it may be one.
func randomWord(value string) bool {
	return len(value) >= longRun && only(value, tokenByte|dot|equals|tilde) && generated(value)
}

// unbrokenLineEnd returns the end of the line if no space, quote or escape lies between i and it, or else 0.
func unbrokenLineEnd(text string, i int) int {
	rest := text[i:min(len(text), i+maxValue)]
	length := strings.IndexAny(rest, " \t\r\n\"'\\")
	if length < 0 {
		return i + len(rest)
	}
	if rest[length] != '\r' && rest[length] != '\n' {
		return 0
	}
	return i + length
}

func namedKind(value string) Kind { return shapeOr(NamedValue, value) }

// maxValue bounds the search for a value's end, which keeps the scan linear.
const maxValue = 4096

// quotedValue finds the content of the string that opens at i. The quote may be escaped, as in
// JSON held in a JSON string. A string that is cut off ends with the text.
func quotedValue(text string, i int) (start, end int, ok bool) {
	escaped := at(text, i) == '\\'
	if escaped {
		i++
	}
	quote := at(text, i)
	// In echo "token=" the quote closes a string; what follows it is more of the command.
	if quote != '"' && quote != '\'' || strings.IndexByte(" ;|&)<>,:}]+", at(text, i+1)) >= 0 {
		return 0, 0, false
	}
	for end = i + 1; end < min(len(text), i+maxValue); end++ {
		switch c := text[end]; {
		case c == '\\' && escaped && at(text, end+1) == quote, c == quote && !escaped:
			return i + 1, end, true
		case c == '\n', c == '"':
			return i + 1, end, c == '\n' && end == len(text)-1
		case c == '\\':
			end++
		}
	}
	return i + 1, min(end, len(text)), end >= len(text)
}

// skipScheme passes over the "Bearer " of an Authorization header.
func skipScheme(text string, i int) int {
	end := skip(text[:min(len(text), i+8)], i, letter)
	if at(text, end) != ' ' {
		return i
	}
	for _, scheme := range [...]string{"bearer", "basic", "token"} {
		if strings.EqualFold(text[i:end], scheme) {
			return end + 1
		}
	}
	return i
}

// code reports whether an unquoted value, followed by rest, is an expression, a type or prose.
func code(value, rest string, how assignment) bool {
	next := at(rest, 0)
	switch {
	case next == '(' || next == '[' || next == '{' || next == '<' || secretKey(value) == tokenKey:
		return true
	case how.spaced && secretKey(value) == passwordKey:
		return true
	case only(value, digit):
		return how.sort != passwordKey
	case has(value, digit):
		return !how.tight && len(value) < 7
	case next == ',' || next == ')' || strings.Contains(value, "."):
		return true
	case how.tight:
		return false
	}
	// A plain word after a colon is a secret in YAML, where it ends the line.
	return next == ';' || !endsLine(rest) || how.sort != passwordKey && len(value) < 12
}

func endsLine(rest string) bool {
	return strings.IndexByte("\x00\r\n#\\\"'", at(rest, skipSpace(rest, 0))) >= 0
}

// literalValue reports whether value could be the secret itself, and not a path, a flag, a
// reference to one or a word that stands in for one.
func literalValue(value string) bool {
	if len(value) < 4 || reference(value) || strings.Contains(value, placeholderPrefix) || strings.Contains(value, "://") {
		return false
	}
	if strings.IndexByte("/.~-+@", value[0]) >= 0 {
		// Base64 may start as a path or a flag does.
		return len(value) >= minRandom && only(value, tokenByte|equals) && !wordy(value) && strings.Count(value, "/")*8 < len(value)
	}
	switch value {
	case "true", "false", "True", "False", "null", "None", "none", "undefined", "string", "String", "bool", "boolean",
		"bytes", "required", "optional", "include", "same-origin", "omit", "read", "write":
		return false
	}
	return true
}

// reference reports whether value is filled in from elsewhere, or was masked by another tool.
func reference(value string) bool {
	return strings.IndexByte("$%{<*", value[0]) >= 0 ||
		strings.Contains(value, "$(") || strings.Contains(value, "${") || strings.Contains(value, "`")
}
