package redact

import "strings"

// shape describes a vendor's token: a prefix, then at least minBody bytes of one class.
type shape struct {
	prefix  string
	body    class
	minBody int
	kind    Kind
}

// Longer prefixes come before those that they start with.
var (
	shapesA = []shape{
		{"AKIA", upper | digit, 16, AWSAccessKey},
		{"ASIA", upper | digit, 16, AWSAccessKey},
		{"AIza", urlSafe, 30, GoogleKey},
	}
	shapesG = []shape{
		{"ghp_", alnum, 20, GitHubToken},
		{"gho_", alnum, 20, GitHubToken},
		{"ghu_", alnum, 20, GitHubToken},
		{"ghs_", alnum, 20, GitHubToken},
		{"ghr_", alnum, 20, GitHubToken},
		{"github_pat_", urlSafe, 22, GitHubToken},
		{"glpat-", urlSafe, 20, GitLabToken},
		{"gldt-", urlSafe, 20, GitLabToken},
		{"glrt-", urlSafe, 20, GitLabToken},
		{"glptt-", urlSafe, 20, GitLabToken},
	}
	shapesS = []shape{
		{"sk-ant-", urlSafe, 20, AnthropicKey},
		{"sk-proj-", urlSafe, 20, OpenAIKey},
		{"sk-svcacct-", urlSafe, 20, OpenAIKey},
		{"sk-admin-", urlSafe, 20, OpenAIKey},
		{"sk-", alnum, 20, OpenAIKey},
		{"sk_live_", alnum, 16, StripeKey},
		{"sk_test_", alnum, 16, StripeKey},
	}
	shapesX = []shape{
		{"xoxb-", urlSafe, 11, SlackToken},
		{"xoxp-", urlSafe, 11, SlackToken},
		{"xoxa-", urlSafe, 11, SlackToken},
		{"xoxr-", urlSafe, 11, SlackToken},
		{"xoxs-", urlSafe, 11, SlackToken},
		{"xoxe-", urlSafe, 11, SlackToken},
		{"xapp-1-", urlSafe, 20, SlackToken},
	}
	shapesByInitial = [256][]shape{
		'A': shapesA, 'g': shapesG, 's': shapesS, 'x': shapesX,
		'G': {{"GOCSPX-", urlSafe, 20, GoogleKey}},
		'n': {{"npm_", alnum, 30, NPMToken}},
		'r': {{"rk_live_", alnum, 16, StripeKey}, {"rk_test_", alnum, 16, StripeKey}},
		'w': {{"whsec_", alnum, 24, StripeKey}},
	}
)

// shapedToken returns the length and kind of the token that text starts with, or 0.
func shapedToken(text string) (int, Kind) {
	if strings.HasPrefix(text, "eyJ") {
		return jwtLength(text), JWT
	}
	for _, shape := range shapesByInitial[text[0]] {
		if !strings.HasPrefix(text, shape.prefix) {
			continue
		}
		if end := skip(text, len(shape.prefix), shape.body); end-len(shape.prefix) >= shape.minBody {
			return end, shape.kind
		}
	}
	return 0, ""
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

// maxAuthority bounds the user, password and host of a URL.
const maxAuthority = 512

// urlPassword handles the "://" at i.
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
	// The user may be a token too.
	for _, user := range scan(authority[:colon], s.level) {
		s.add(start+user.start, start+user.end, user.kind)
	}
	return s.add(start+colon+1, start+host, shapeOr(URLPassword, authority[colon+1:host]))
}

// shapeOr gives a value the kind of the token that it is, so that a secret has one placeholder
// wherever it appears.
func shapeOr(kind Kind, value string) Kind {
	if length, shaped := shapedToken(value); length == len(value) {
		return shaped
	}
	return kind
}
