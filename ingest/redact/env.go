package redact

import (
	"net/netip"
	"net/url"
	"path"
	"strings"
)

const (
	// secretWords mark a variable as a secret wherever they stand in its name, unless it ends in one of aboutWords.
	secretWords = "secret password passwd pass pwd passphrase token key apikey salt pepper pin credential credentials seed mnemonic"
	aboutWords  = "url uri endpoint host port file path dir name user username id type ttl expiry expiration expires in timeout " +
		"length size rounds seconds minutes hours days ms limit max min count enabled required algorithm header prefix"
	// publicWords mark a variable whose value is sent to every browser.
	publicWords = "public publishable"
	// shortestKnown is the shortest value that is masked wherever it turns up.
	shortestKnown = 6
)

// secretVariable reports whether the name of a variable in an env file says that it holds a secret.
func secretVariable(name string) bool {
	if sort := secretKey(name); sort == tokenKey || sort == passwordKey {
		return true
	}
	return mentions(name, secretWords) && !listed(aboutWords, name[skipBack(name, len(name), letter, maxName):])
}

// harmless reports whether a variable's value may be shown: a boolean, a number, a loopback address or another variable.
func harmless(name, value string) bool {
	if strings.Trim(value, "*") == "" || listed("true false yes no on off null", value) {
		return true
	}
	if other, found := strings.CutPrefix(value, "${"); found && only(strings.TrimSuffix(other, "}"), urlSafe) {
		return true
	}
	if secretVariable(name) {
		return false
	}
	return only(strings.TrimPrefix(value, "-"), digit|dot) && strings.Count(value, ".") < 2 || loopback(value)
}

func loopback(value string) bool {
	if value == "::1" {
		return true
	}
	if !strings.Contains(value, "://") {
		value = "//" + value
	}
	address, err := url.Parse(value)
	if err != nil || address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname()) // A name gives the zero address, which is neither.
	local := address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
	return local && only(address.Path, tokenByte|dot) && !generated(address.Path)
}

// entry is a line that assigns a variable. Its value is line[start:end], without quotes or comment.
type entry struct {
	name       string
	start, end int
	// open is the quote of a value that goes on in the next line, or else 0.
	open byte
}

// readEntry reads NAME=value from a line that may start with a line number, a file's name, # or export.
func readEntry(line string) (e entry, ok bool) {
	sign := strings.IndexByte(line, '=')
	nameEnd := len(strings.TrimRight(line[:max(0, sign)], " \t"))
	nameStart := skipBack(line, nameEnd, urlSafe|dot, maxValue)
	if nameStart == nameEnd {
		return e, false
	}
	e = entry{name: line[nameStart:nameEnd], start: skipSpace(line, sign+1), end: len(strings.TrimRight(line, " \t\r\n"))}
	e.end = max(e.start, e.end)
	quote := at(line, e.start)
	if quote != '"' && quote != '\'' && quote != '`' {
		if comment := strings.Index(line[sign:e.end], " #"); comment >= 0 {
			e.end = max(e.start, len(strings.TrimRight(line[:sign+comment], " \t")))
		}
		return e, true
	}
	e.start++
	closing := closingQuote(line, e.start, quote)
	if closing < 0 {
		e.open = quote
	} else if rest := strings.TrimSpace(line[closing+1:]); rest == "" || rest[0] == '#' {
		e.end = closing
	}
	return e, true
}

func closingQuote(line string, i int, quote byte) int {
	for ; i < len(line); i++ {
		if line[i] == quote {
			return i
		}
		if line[i] == '\\' && quote == '"' {
			i++
		}
	}
	return -1
}

// envLines appends the value of each line of text that assigns a variable, unless it is harmless.
func envLines(text string, found []span) []span {
	offset := 0
	for line := range strings.Lines(text) {
		found = envLine(line, offset, found)
		offset += len(line)
	}
	return found
}

func envLine(line string, offset int, found []span) []span {
	e, ok := readEntry(line)
	value := line[e.start:e.end]
	if !ok || harmless(e.name, value) || isPlaceholder(value) {
		return found
	}
	kind := EnvValue
	if secretVariable(e.name) {
		kind = NamedValue
	}
	return append(found, span{offset + e.start, offset + e.end, shapeOr(kind, value)})
}

func isPlaceholder(value string) bool {
	rest, found := strings.CutPrefix(value, placeholderPrefix)
	return found && len(rest) > 1 && len(placeholderName(rest)) == len(rest)-1
}

// searchedEnvLines is envLines for only those lines that a search found in an env file, such as `./.env:3:NAME=value`.
func searchedEnvLines(text string, found []span) []span {
	const envFile, longestPath = ".env", 512
	for from := 0; ; {
		ahead := strings.Index(text[from:], envFile)
		if ahead < 0 {
			return found
		}
		start := from + ahead
		from = skip(text, start+len(envFile), alnum|dot)
		if c := at(text, from); c != ':' && c != '-' || !EnvName(text[start:from]) {
			continue
		}
		if folder := lineBefore(text, start, longestPath); folder != "" && (!strings.HasSuffix(folder, "/") || has(folder, breaker)) {
			continue
		}
		line, _, _ := strings.Cut(text[from:], "\n")
		// A message about the file, such as a compiler's, has words before its equals sign.
		if e, ok := readEntry(line); ok && !has(strings.Replace(line[:strings.Index(line, e.name)], "export", "", 1), letter) {
			found = envLine(line, from, found)
		}
		from += len(line)
	}
}

// EnvName reports whether a file's base name is that of an env file, and not of a template for one.
func EnvName(name string) bool {
	name = strings.ToLower(name)
	return name == ".env" || strings.HasPrefix(name, ".env.") && !listed(".example .sample .template .dist .pub", path.Ext(name))
}
