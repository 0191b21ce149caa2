package search

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// Query asks for texts. Every filter that is not zero must hold.
type Query struct {
	// Text holds words, and phrases in double quotes. Each must occur in a text, anywhere and in any case.
	Text     string
	Field    Field
	Provider schema.Provider
	// Session is an opaque id, and Projects are all the ids that one project has had.
	Session  string
	Projects []string
	// Since is included and Until is not.
	Since, Until schema.Time
	Limit        int
}

// Hit is one text that matched, at the last time that its session had it.
type Hit struct {
	schema.Ref
	Time     schema.Time     `json:"time"`
	Provider schema.Provider `json:"provider"`
	// Session is the provider's own id; SessionID is the opaque one.
	Session   string `json:"session"`
	SessionID string `json:"session_id"`
	Project   string `json:"project"`
	Field     Field  `json:"field"`
	// Excerpt is the text around the first term, on one line.
	Excerpt string `json:"excerpt"`

	text string
}

// Terms splits the text of a query into its words and quoted phrases, in lower case.
func Terms(text string) []string {
	var terms []string
	for i, part := range strings.Split(strings.ToLower(text), `"`) {
		if quoted := i%2 == 1; !quoted {
			terms = append(terms, strings.Fields(part)...)
		} else if part != "" {
			terms = append(terms, part)
		}
	}
	return terms
}

type candidate struct {
	key string
	block
}

// sighting identifies a text within a session. A command that was run again, or that a hook and a
// transcript both reported, is one hit.
type sighting struct {
	session, text string
	field         Field
}

// Find returns the newest q.Limit hits, newest first, and whether there are more.
func Find(r projections.Reader, q Query) (hits []Hit, more bool) {
	terms := Terms(q.Text)
	if len(terms) == 0 || q.Limit <= 0 {
		return nil, false
	}
	best := map[sighting]Hit{}
	for _, c := range q.candidates(r, terms) {
		if len(hits) > q.Limit && c.Last < hits[q.Limit].Time {
			break
		}
		if q.collect(r, c, terms, best) {
			hits = slices.SortedFunc(maps.Values(best), newestFirst)
		}
	}
	more, hits = len(hits) > q.Limit, hits[:min(len(hits), q.Limit)]
	for i := range hits {
		hits[i].Excerpt = excerpt(hits[i].text, terms[0])
	}
	return hits, more
}

func newestFirst(a, b Hit) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Origin, b.Origin), cmp.Compare(b.Seq, a.Seq))
}

// candidates returns the blocks that may hold a hit, the one that ends last first.
func (q Query) candidates(r projections.Reader, terms []string) []candidate {
	prefix := ""
	if q.Session != "" {
		prefix = projections.Key(q.Session, "")
	}
	var found []candidate
	for key, b := range blocks.Scan(r, prefix) {
		if q.overlaps(b.First, b.Last) && (q.Provider == "" || q.Provider == b.Provider) &&
			(q.Projects == nil || slices.Contains(q.Projects, b.Project)) && b.Trigrams.mayHold(terms) {
			b.Trigrams = nil
			found = append(found, candidate{key, b})
		}
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Compare(b.Last, a.Last) })
	return found
}

func (q Query) overlaps(first, last schema.Time) bool {
	return last >= q.Since && (q.Until == 0 || first < q.Until)
}

// collect adds a block's hits to best, and reports whether that changed it.
func (q Query) collect(r projections.Reader, c candidate, terms []string, best map[sighting]Hit) (changed bool) {
	session, rest, _ := strings.Cut(c.key, "/")
	origin, _, _ := strings.Cut(rest, "/")
	for _, e := range entries.Scan(r, projections.Key(c.key, "")) {
		if (q.Field != "" && q.Field != e.Field) || !q.overlaps(e.Time, e.Time) || !holdsAll(e.Text, terms) {
			continue
		}
		hit := Hit{
			Ref: schema.Ref{Origin: origin, Seq: e.Seq}, Time: e.Time, Provider: c.Provider,
			Session: cmp.Or(c.Name, session), SessionID: session, Project: c.Project, Field: e.Field, text: e.Text,
		}
		same := sighting{session, e.Text, e.Field}
		if known, seen := best[same]; !seen || newestFirst(hit, known) < 0 {
			best[same], changed = hit, true
		}
	}
	return changed
}

func holdsAll(text string, terms []string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, term) })
}

func excerpt(text, term string) string {
	const before, length = 30, 200
	// Lowering keeps the number of runes, though not of bytes.
	lead, _, _ := strings.Cut(strings.ToLower(text), term)
	runes := []rune(text)
	start := max(utf8.RuneCountInString(lead)-before, 0)
	end := min(start+length, len(runes))
	line := strings.Join(strings.Fields(string(runes[start:end])), " ")
	if start > 0 {
		line = "…" + line
	}
	if end < len(runes) {
		line += "…"
	}
	return line
}
