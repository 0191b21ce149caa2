package redact

import "strings"

// url handles the "://" at i.
func (s *scanner) url(i int) int {
	start := i + len("://")
	host := s.text[start:skip(s.text, start, urlSafe|dot)]
	rest := s.text[start+len(host):]
	for _, hook := range webhooks {
		if !strings.HasSuffix(host, hook.host) || !strings.HasPrefix(rest, hook.path) {
			continue
		}
		from := start + len(host) + len(hook.path)
		to := skip(s.text, from, tokenByte)
		for at(s.text, to) == '@' || at(s.text, to) == ':' {
			to = skip(s.text, to+1, tokenByte)
		}
		if to-from >= longRun && has(s.text[from:to], digit) {
			return s.add(from, to, hook.kind)
		}
	}
	return s.urlPassword(i)
}

// maxAuthority bounds the user, password and host of a URL.
const maxAuthority = 512

// urlPassword masks the password of the URL whose "://" is at i.
func (s *scanner) urlPassword(i int) int {
	start := i + len("://")
	authority := s.text[start:min(len(s.text), start+maxAuthority)]
	for j := range len(authority) {
		if c := authority[j]; c == '/' || is(c, breaker) && c != '&' && c != ',' {
			authority = authority[:j]
			break
		}
	}
	colon, host := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || host <= colon+1 || reference(authority[colon+1:host]) {
		return i
	}
	if s.level&ForModel != 0 && authority[:colon] == authority[colon+1:host] && !generated(authority[:colon]) {
		return i // A dummy, such as postgres:postgres.
	}
	// The user may be a token too.
	for _, user := range scan(authority[:colon], s.level) {
		s.add(start+user.start, start+user.end, user.kind)
	}
	return s.add(start+colon+1, start+host, shapeOr(URLPassword, authority[colon+1:host]))
}
