package schema

import (
	"strings"
	"unicode"
)

// Quote is a short piece of an event's text, kept in a view.
type Quote struct {
	Text string `json:"text"`
	// From is the event that holds the text.
	From Ref  `json:"from"`
	At   Time `json:"at"`
	// Checksum ties the text to that event, so that a change made to the view alone shows.
	Checksum string `json:"-"`
}

// Quote keeps at most limit characters of text, which is part of this event, as one line.
func (e *Event) Quote(text string, limit int) Quote { return NewQuote(text, limit, e.Ref(), e.Time) }

// NewQuote is Event.Quote for an event that is known by its Ref.
func NewQuote(text string, limit int, from Ref, at Time) Quote {
	text = OneLine(text, limit)
	if text == "" {
		return Quote{}
	}
	return Quote{Text: text, From: from, At: at, Checksum: ID(from.String(), text)}
}

// Intact reports whether the quote is as its event gave it. An empty quote is.
func (q Quote) Intact() bool { return q.Text == "" || q.Checksum == ID(q.From.String(), q.Text) }

// OneLine collapses white space and control characters to single spaces, and
// ends with an ellipsis what is longer than limit characters.
func OneLine(text string, limit int) string {
	var line strings.Builder
	count, gap, cut := 0, false, 0
	put := func(r rune) {
		count++
		if count == limit {
			cut = line.Len()
		}
		line.WriteRune(r)
	}
	for _, r := range text {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			gap = count > 0
			continue
		}
		if gap {
			put(' ')
		}
		put(r)
		gap = false
		if count > limit {
			return strings.TrimRight(line.String()[:cut], " ") + "…"
		}
	}
	return line.String()
}
