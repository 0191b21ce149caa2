package handoff

import (
	"math"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// prompt is a goal or an instruction, as long as its event keeps it.
type prompt struct {
	schema.Quote
	// Content names the whole in the content store, if the event keeps only its two ends.
	Content string
}

// prompts is keyed by origin, session and event. It stands apart from the
// records, which are written again at every edit and must stay small.
var prompts = projections.NewTable[prompt](name, "prompt")

// Span is the run of one session's events that belongs to a task.
type Span struct {
	Origin, Session string
	First, Last     uint64
}

func promptKey(origin, session string, seq uint64) string {
	return projections.Key(origin, session, projections.Ordinal(seq))
}

func keepPrompt(w *projections.Writer, e *schema.Event, text string) {
	kept := prompt{Quote: e.Quote(text, math.MaxInt)}
	for _, content := range e.Facts.Content {
		if content.Field == "prompt" {
			kept.Content = content.Ref
		}
	}
	prompts.Put(w, promptKey(e.Origin, e.Session, e.Seq), kept)
}

// Fetch returns a text from the content store, or nothing.
type Fetch func(session, ref string) string

// Expand replaces the start of the goal, and of the latest instructions, with
// the whole goal and every instruction. Rules pass a nil fetch, since they may not read the content store.
func (s *Slice) Expand(r projections.Reader, fetch Fetch) {
	var all []schema.Quote
	for _, part := range s.Spans {
		from, to := promptKey(part.Origin, part.Session, part.First), promptKey(part.Origin, part.Session, part.Last+1)
		for _, kept := range prompts.Range(r, from, to) {
			if !kept.Intact() {
				s.Withheld++
				continue
			}
			if kept.Content != "" && fetch != nil {
				if whole := fetch(part.Session, kept.Content); whole != "" {
					kept.Quote = schema.NewQuote(whole, math.MaxInt, kept.From, kept.At)
				}
			}
			all = append(all, kept.Quote)
		}
	}
	if i := slices.IndexFunc(all, func(q schema.Quote) bool { return q.From == s.Goal.From }); i >= 0 {
		s.Goal = all[i]
	}
	s.Requests = nil
	for _, request := range all {
		if !sameText(request, s.Goal) {
			s.Requests = put(s.Requests, request, len(all), sameText)
		}
	}
	s.Abridged = false
}
