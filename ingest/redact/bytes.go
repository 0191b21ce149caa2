package redact

import (
	"iter"
	"strings"
)

// class is a set of sorts of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	hexDigit
	joiner    // - and _
	plusSlash // + and /
	// breaker ends an unquoted value, in a shell or in data.
	breaker
	dot
	equals
	tilde

	letter    = lower | upper
	alnum     = letter | digit
	urlSafe   = alnum | joiner
	base64    = alnum | plusSlash
	tokenByte = alnum | joiner | plusSlash
)

// runMask is all ones for a token byte, so that and-ing with it resets a run's length elsewhere.
// stopAt is longRun for the bytes that scan must look at.
var classes, runMask, stopAt = byteTables()

func byteTables() (classes [256]class, runMask, stopAt [256]uint8) {
	mark := func(bytes string, c class) {
		for i := range len(bytes) {
			classes[bytes[i]] |= c
			if c&tokenByte != 0 {
				runMask[bytes[i]] = 0xff
			}
		}
	}
	mark("abcdefghijklmnopqrstuvwxyz", lower)
	mark("ABCDEFGHIJKLMNOPQRSTUVWXYZ", upper)
	mark("0123456789", digit)
	mark("0123456789abcdefABCDEF", hexDigit)
	mark("-_", joiner)
	mark("+/", plusSlash)
	mark(" \t\r\n\x00\x1b\"'`\\;|&<>()[]{},", breaker)
	mark(".", dot)
	mark("=", equals)
	mark("~", tilde)
	for _, announcer := range "-:=|" {
		stopAt[announcer] = longRun
	}
	return classes, runMask, stopAt
}

func is(b byte, c class) bool { return classes[b]&c != 0 }

func isSpace(b byte) bool { return b == ' ' || b == '\t' }

// skip returns the first index from i on whose byte is not of class c.
func skip(text string, i int, c class) int {
	for i < len(text) && is(text[i], c) {
		i++
	}
	return i
}

// until returns the first index from i on whose byte is of class c.
func until(text string, i int, c class) int {
	for i < len(text) && !is(text[i], c) {
		i++
	}
	return i
}

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

func has(text string, c class) bool { return until(text, 0, c) < len(text) }

func only(text string, c class) bool { return skip(text, 0, c) == len(text) }

// at returns the byte at i, or 0 past either end.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// skipBack returns the start of the run of class c that ends at i, looking no further than limit bytes.
func skipBack(text string, i int, c class, limit int) int {
	for least := max(0, i-limit); i > least && is(text[i-1], c); {
		i--
	}
	return i
}

// lineBefore returns what precedes i on its line, up to limit bytes of it.
func lineBefore(text string, i, limit int) string {
	before := text[max(0, i-limit):i]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// listed reports whether word, in any case, is one of the space-separated words of list.
func listed(list, word string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if len(candidate) == len(word) && strings.EqualFold(candidate, word) {
			return true
		}
	}
	return false
}

// words yields the runs of letters in text.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := until(text, 0, letter); i < len(text); {
			end := skip(text, i, letter)
			if !yield(text[i:end]) {
				return
			}
			i = until(text, end, letter)
		}
	}
}

// mentions reports whether any word of text is in list.
func mentions(text, list string) bool {
	for word := range words(text) {
		if listed(list, word) {
			return true
		}
	}
	return false
}
