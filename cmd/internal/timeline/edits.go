package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/schema"
)

// Edit is one change to one file, as the client reported it. Its text is redacted.
type Edit struct {
	// Turn counts the operator's prompts up to the edit. Work before the first prompt belongs to turn 1.
	Turn  int
	Event schema.Ref
	Time  schema.Time
	// Path and From are relative to the worktree, or absolute for a file elsewhere. From is set for a file that was moved.
	Path, From string
	Op         schema.EditOp
	// Hunks is the body of a unified diff. A hunk whose place in the file is not known begins with a bare @@.
	Hunks string
	// Partial says that some of the text is missing: it has expired or was never kept, or only the new text was recorded.
	Partial bool
}

// LongText returns the whole of a text that an event has an excerpt of. content.Store.Get is one.
type LongText func(session, ref string) ([]byte, error)

// Edits lists the edits among a session's events, oldest first, each once however many sources reported it.
// With a nil LongText, long edits have no hunks.
func Edits(events []*schema.Event, long LongText) []Edit {
	var prompts []schema.Time
	for _, entry := range Build(events) {
		if entry.Opens {
			prompts = append(prompts, entry.Time)
		}
	}
	var all []Edit
	for _, e := range editEvents(events) {
		later, _ := slices.BinarySearch(prompts, e.Time+1)
		for _, edit := range editsOf(e, long) {
			edit.Turn, edit.Event, edit.Time = max(later, 1), e.Ref(), e.Time
			all = append(all, edit)
		}
	}
	return all
}

// editEvents picks the events that changed files, in order of time. Two sources mean the same
// call if they give it the same id or, where one gives no id, the same text.
func editEvents(events []*schema.Event) (picked []*schema.Event) {
	calls := map[string]bool{}
	texts := map[string]int{}
	for _, source := range []schema.Source{schema.SourceHook, schema.SourceTranscript, schema.SourceStream, schema.SourceHarness} {
		own := map[string]int{}
		for _, e := range events {
			if e.Source != source || e.Facts.Tool == nil || (e.Kind != schema.EditAfter && len(e.Text.Edits) == 0) {
				continue
			}
			text := e.Text.Input + "\x00" + e.Text.Command
			for _, file := range e.Facts.Tool.Files {
				text += "\x00" + file.Path
			}
			own[text]++
			call := e.Facts.Tool.Call
			if (call == "" || !calls[call]) && own[text] > texts[text] {
				picked, calls[call] = append(picked, e), true
			}
		}
		for text, count := range own {
			texts[text] = max(texts[text], count)
		}
	}
	slices.SortStableFunc(picked, func(a, b *schema.Event) int { return cmp.Compare(a.Time, b.Time) })
	return picked
}

func editsOf(e *schema.Event, long LongText) (found []Edit) {
	if len(e.Text.Edits) == 0 {
		for _, file := range e.Facts.Tool.Files {
			found = append(found, Edit{Path: file.Path, Op: schema.EditChange, Partial: true})
		}
		if len(found) == 1 && e.Text.Input != "" {
			found[0].Hunks = "@@\n" + added(wholeText(e, "input", e.Text.Input, long))
		}
		return found
	}
	patch := wholeText(e, "patch", e.Text.Patch, long)
	for _, stored := range e.Text.Edits {
		edit := Edit{Path: stored.Path, From: stored.From, Op: stored.Op}
		switch {
		case stored.InInput:
			edit.Hunks = newFileHunk(wholeText(e, "input", e.Text.Input, long))
		case stored.PatchBytes >= 0 && stored.PatchBytes <= len(patch):
			edit.Hunks, patch = patch[:stored.PatchBytes], patch[stored.PatchBytes:]
		}
		edit.Partial = edit.Hunks == "" && len(stored.Lines) > 0
		found = append(found, edit)
	}
	return found
}

// wholeText returns one of an event's texts, or nothing if only an excerpt of it is left.
func wholeText(e *schema.Event, field, kept string, long LongText) string {
	at := slices.IndexFunc(e.Facts.Content, func(c schema.ContentRef) bool { return c.Field == field })
	if at < 0 {
		return kept
	}
	if long == nil {
		return ""
	}
	whole, _ := long(e.Session, e.Facts.Content[at].Ref)
	return string(whole)
}

func newFileHunk(text string) string {
	if text == "" {
		return ""
	}
	lines := added(text)
	hunk := fmt.Sprintf("@@ -0,0 +1,%d @@\n%s", strings.Count(lines, "\n"), lines)
	if !strings.HasSuffix(text, "\n") {
		hunk += "\\ No newline at end of file\n"
	}
	return hunk
}

func added(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
