package memory

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/harness/harness/projections"
)

// Search returns the active entries that best match a query, lessons too. An
// entry scores for each word of the query that it holds, a rare word more than
// a common one, and a short entry more than a long one.
func Search(r projections.Reader, v Viewer, query string, limit int) []Entry {
	terms := words(query)
	slices.Sort(terms)
	if terms = slices.Compact(terms); len(terms) == 0 {
		return nil
	}
	type match struct {
		Entry
		strengths     []int
		length, score int
	}
	var matches []match
	holding, total := make([]int, len(terms)), 0
	for entry := range All(r, v, "") {
		if entry.State != Active {
			continue
		}
		total++
		held := words(strings.Join([]string{entry.Text, entry.Avoid, entry.Prefer}, " "))
		m := match{Entry: entry, strengths: make([]int, len(terms)), length: len(held)}
		for i, term := range terms {
			m.strengths[i] = strength(term, held)
			holding[i] += min(m.strengths[i], 1)
		}
		if slices.Max(m.strengths) > 0 {
			matches = append(matches, m)
		}
	}
	for i := range matches {
		m := &matches[i]
		for t, strength := range m.strengths {
			rarity := bits.Len(uint(2 * total / max(holding[t], 1)))
			m.score += strength * rarity * rarity
		}
		const scale, halvingWords = 1000, 200
		if m.score = m.score * scale / (halvingWords + m.length); m.Pinned {
			m.score += m.score / 4
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Added, a.Added), cmp.Compare(a.ID, b.ID))
	})
	best := make([]Entry, min(limit, len(matches)))
	for i := range best {
		best[i] = matches[i].Entry
	}
	return best
}

// strength is greatest for the word itself, and less for one that only begins alike, as a plural does.
func strength(term string, held []string) int {
	const whole, related, shortestStem, longestEnding = 3, 2, 3, 3
	best := 0
	for _, word := range held {
		switch {
		case word == term:
			return whole
		case len(term) >= shortestStem && strings.HasPrefix(word, term),
			len(word) > shortestStem && len(term)-len(word) <= longestEnding && strings.HasPrefix(term, word):
			best = related
		}
	}
	return best
}

// words splits text in lower case. Scripts without spaces give one word for each character.
func words(text string) []string {
	var all []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}) {
		start := 0
		for i, r := range word {
			if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				all = append(all, word[start:i], string(r))
				start = i + len(string(r))
			}
		}
		all = append(all, word[start:])
	}
	return slices.DeleteFunc(all, func(word string) bool { return word == "" })
}
