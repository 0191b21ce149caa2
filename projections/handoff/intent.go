package handoff

import (
	"slices"
	"strings"
	"unicode"

	"github.com/harness/harness/schema"
)

// Intent is what the start of a prompt asks for, as far as earlier work is concerned.
type Intent struct {
	// CarryOn holds for "continue", "pick up where Claude left off" and their like.
	CarryOn bool
	// Object holds the stems of what is to be carried on with, if the prompt names it.
	Object []string
	// Finish holds them for a verb that may as well begin a new task: "finish the discounts", "resume the download".
	Finish []string
	// OtherSession holds where the prompt points at one: "what the other agent was doing".
	OtherSession bool
	// Topic holds the stems of the words that say what the prompt is about. "Fix the failing test" has none.
	Topic []string
}

// ReadIntent reads a prompt by its words alone, so that a replay reads it alike.
func ReadIntent(prompt string) Intent {
	opening := strings.ToLower(schema.OneLine(prompt, goalChars))
	var intent Intent
	// said is what has been asked so far, and subject the part of it that does more than look around.
	var said, subject []string
	for _, clause := range clausesOf(opening) {
		for len(clause) > 0 && listed(courtesies, clause[0]) {
			clause = clause[1:]
		}
		if holdsPhrase(said, interruptions) {
			intent.readClause(clause, nil)
		} else {
			intent.readClause(clause, topicOf(subject))
		}
		said = append(said, clause...)
		if _, looksAround := cutPhrase(clause, lookingVerbs); !looksAround {
			subject = append(subject, clause...)
		}
	}
	intent.CarryOn = intent.CarryOn || asksWhereItStopped(said) || carriesOnUnspaced(opening)
	intent.OtherSession = holdsPhrase(said, otherSessions)
	if intent.Topic = topicOf(said); intent.CarryOn {
		intent.Topic = topicOf(subject)
	}
	return intent
}

// Asks reports whether the prompt may be asking for earlier work.
func (i Intent) Asks() bool { return i.CarryOn || i.Finish != nil }

// readClause looks for a verb that asks for earlier work. before is the topic of the clauses ahead of it.
func (i *Intent) readClause(clause, before []string) {
	rest, plain := cutPhrase(clause, carryOnVerbs)
	if !plain {
		var found bool
		if rest, found = cutPhrase(clause, finishVerbs); !found {
			return
		}
	}
	if !takesUpWork(rest) {
		return
	}
	object := objectOf(rest)
	switch {
	case holdsPhrase(rest, earlierWork):
		i.CarryOn = true
	case len(before) > 0:
		// "The discount code is half written, finish it" asks for work. "Log the error and continue" describes a program.
		i.Finish = slices.Concat(i.Finish, before, object)
	case plain || len(object) == 0:
		i.CarryOn, i.Object = true, append(i.Object, object...)
	default:
		i.Finish = append(i.Finish, object...)
	}
}

// objectOf returns the topic of what follows a verb, up to where it says how or how long.
func objectOf(words []string) []string {
	if end := slices.IndexFunc(words, func(word string) bool { return listed(conjunctions, word) }); end >= 0 {
		words = words[:end]
	}
	return topicOf(words)
}

// takesUpWork tells "continue the work" from "Continue button is grey" and "continue on error".
func takesUpWork(rest []string) bool {
	if _, ok := cutPhrase(rest, onFailure); ok {
		return false
	}
	return len(rest) == 0 || !listed(namedThings, rest[0])
}

// asksWhereItStopped finds "where we left off" and "where Codex stopped".
func asksWhereItStopped(words []string) bool {
	const subjectWords = 4
	for i, word := range words {
		rest := words[i+1 : min(len(words), i+1+subjectWords+2)]
		if word != "where" || len(rest) == 0 || !holdsPhrase(rest, "left off|were we") {
			continue
		}
		// "Make the player resume where the user left off" is a task.
		if !holdsPhrase(rest, "user|users|they|viewer|player|reader") {
			return true
		}
	}
	return false
}

// carriesOnUnspaced reads the languages that put no space between words.
func carriesOnUnspaced(opening string) bool {
	const leadChars = 12
	lead := schema.OneLine(opening, leadChars)
	return slices.ContainsFunc(strings.Split(unspacedVerbs, "|"), func(verb string) bool { return strings.Contains(lead, verb) })
}

// saysNothing reports whether a prompt names no goal: "continue", "yes please", or a bare command of the client.
func saysNothing(prompt string) bool {
	if strings.HasPrefix(prompt, "/") && !strings.ContainsAny(prompt[1:], " /") {
		return true
	}
	for word := range strings.FieldsSeq(prompt) {
		word = strings.ToLower(strings.Trim(word, ".,!?…"))
		if word != "" && !listed(fillers, word) {
			return false
		}
	}
	return true
}

// matches counts the words of a topic that a slice's own texts use.
func (s *Slice) matches(topic []string) int {
	if len(topic) == 0 {
		return 0
	}
	texts := []string{string(s.Provider), s.Name, s.Branch}
	for _, quote := range s.quotes() {
		texts = append(texts, quote.Text)
	}
	for _, file := range s.Files {
		texts = append(texts, file.Path)
	}
	known := topicOf(wordsOf(strings.ToLower(strings.Join(texts, " "))))
	count := 0
	for _, word := range topic {
		if _, found := slices.BinarySearch(known, word); found {
			count++
		}
	}
	return count
}

// askedFor reports whether a prompt asks to go on with this slice's work.
func (s *Slice) askedFor(intent Intent) bool {
	if intent.CarryOn {
		// One strange word may be the person's own name for the work. Several name other work.
		return len(intent.Object) <= 1 || s.matches(intent.Object) > 0
	}
	return 2*s.matches(intent.Finish) > len(intent.Finish)
}

// ContinuedBy reports whether a prompt goes on with this slice's work, rather than setting another task.
func (s *Slice) ContinuedBy(prompt string) bool {
	intent := ReadIntent(prompt)
	// One new word may be all that tells two tasks apart, so every word must be known.
	return s.askedFor(intent) || s.matches(intent.Topic) == len(intent.Topic)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// clausesOf splits a text at punctuation, and at "and" and "then".
func clausesOf(text string) (clauses [][]string) {
	breaks := strings.NewReplacer(". ", "\n", ", ", "\n", "; ", "\n", ": ", "\n", "! ", "\n", "? ", "\n", " - ", "\n", "—", "\n",
		" and ", "\n", " then ", "\n", " so ", "\n")
	for clause := range strings.Lines(breaks.Replace(text)) {
		clauses = append(clauses, wordsOf(clause))
	}
	return clauses
}

// topicOf returns the sorted stems of the words that are particular to a task.
func topicOf(words []string) (stems []string) {
	for _, word := range words {
		if !listed(fillers, word) && !listed(courtesies, word) && !listed(commonWords, word) {
			stems = append(stems, stem(word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// stem makes "discount", "discounts" and "discounted" one word.
func stem(word string) string {
	const shortest = 3
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if base, ok := strings.CutSuffix(word, ending); ok && len(base) >= shortest {
			return base
		}
	}
	return word
}

// listed looks a word up in a list that has a space on both sides of each.
func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// cutPhrase returns what follows, if the words begin with one of the phrases, which are parted by "|".
func cutPhrase(words []string, phrases string) (rest []string, ok bool) {
	for phrase := range strings.SplitSeq(phrases, "|") {
		wanted := strings.Fields(phrase)
		if len(words) >= len(wanted) && slices.Equal(words[:len(wanted)], wanted) {
			return words[len(wanted):], true
		}
	}
	return nil, false
}

func holdsPhrase(words []string, phrases string) bool {
	return slices.ContainsFunc(strings.Split(phrases, "|"), func(phrase string) bool {
		return listed(" "+strings.Join(words, " ")+" ", phrase)
	})
}
