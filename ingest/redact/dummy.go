package redact

import (
	encoding "encoding/base64"
	"strings"
)

const (
	// stockWords are the words of which examples and local defaults are made.
	stockWords = "password pass passwd pwd pw secret token key api apikey access auth value my the a user username db database " +
		"postgres postgresql mysql mongo redis rabbitmq minio minioadmin root admin guest dev development local default " +
		"foo bar baz abc xyz mysecretpassword mypassword mysecret testpass testpassword jwt app client proxy"
	// dummyWords say outright that a value stands in for another.
	dummyWords = "your example sample dummy fake mock test testing placeholder changeme changeit change replace insert here " +
		"redacted todo xxx xxxx xxxxx xxxxxx xxxxxxx"
)

// dummy reports whether a value of some kind stands in for a secret, as in documentation, tests and local defaults.
func dummy(kind Kind, value string) bool {
	switch kind {
	case PrivateKey, Entropy:
		return false
	case JWT:
		return sampleJWT(value)
	case NamedValue, URLPassword:
		return dummyPassword(value)
	}
	return blankedOut(value) || strings.HasSuffix(value, "EXAMPLE") || mentions(value, dummyWords) && !generated(value)
}

func blankedOut(value string) bool {
	return strings.Contains(value, "xxxxxxxx") || strings.Contains(value, "XXXXXXXX") || strings.HasSuffix(value, "000000000000")
}

func dummyPassword(value string) bool {
	if blankedOut(value) || strings.HasSuffix(value, "...") || strings.Contains(value, "…") {
		return true
	}
	// Digits that merely count, as in password123, add nothing. Any others are somebody's choice.
	stem := strings.TrimRight(value, "0123456789")
	if !only(stem, letter|joiner|dot) || !strings.HasPrefix("1234567890", value[len(stem):]) || generated(value) {
		return false
	}
	for word := range words(stem) {
		if !listed(stockWords, word) {
			return mentions(stem, dummyWords)
		}
	}
	return true
}

// stockValue is a narrower dummy, for what somebody has put in a file of secrets.
func stockValue(value string) bool {
	return listed(stockWords, value) || listed(dummyWords, value) || blankedOut(value)
}

// sampleJWT knows the token that jwt.io shows, those that local stacks ship with, and one with a made-up signature.
func sampleJWT(token string) bool {
	const shortestSignature = 20
	_, rest, _ := strings.Cut(token, ".")
	encoded, signature, _ := strings.Cut(rest, ".")
	claims, _ := encoding.RawURLEncoding.DecodeString(encoded) // What was decoded before a fault is enough.
	for _, sign := range [...]string{`"1234567890"`, `"John Doe"`, `"supabase-demo"`, `"iss":"joe"`} {
		if strings.Contains(string(claims), sign) {
			return true
		}
	}
	return len(signature) < shortestSignature || blankedOut(signature)
}
