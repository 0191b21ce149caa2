package changes

import (
	"context"
	"slices"
	"strings"

	"github.com/harness/harness/ingest/edits"
	"github.com/harness/harness/ingest/snapshot"
	"github.com/harness/harness/schema/plaintext"
)

// asReported holds a file tool's change against what the tool said that it did.
// The person may have edited the file after the call was announced, while a permission prompt was open.
func asReported(ctx context.Context, store *snapshot.Store, change Change) []Change {
	if len(change.reported) == 0 || change.Unsure || change.From.Unsaved != "" || change.To.ID == "" {
		return []Change{change}
	}
	before, errBefore := store.Content(ctx, change.From)
	after, errAfter := store.Content(ctx, change.To)
	// A content that cannot be read is reported by whoever needs it next.
	if errBefore != nil || errAfter != nil || explains(change.reported, string(plaintext.Decode(before)), string(plaintext.Decode(after))) {
		return []Change{change}
	}
	found, ok := takeBack(change.reported, string(after))
	if !ok {
		change.Unsure = true
		return []Change{change}
	}
	between := change.To
	between.ID, between.Derived = snapshot.ContentID(found), &found
	return []Change{{From: change.From, To: between, Unsure: true}, {From: between, To: change.To}}
}

// explains reports whether each line of after was there before, or comes from the hunks. Tools may adjust white space.
func explains(hunks []edits.Hunk, before, after string) bool {
	unix := strings.NewReplacer("\r\n", "\n").Replace
	expected, spare := unix(before), map[string]int{}
	for _, hunk := range hunks {
		old, now := unix(hunk.Before), unix(hunk.After)
		switch {
		case old == "" || !strings.Contains(expected, old):
			// The lines around the change prove nothing, since the tool only found them there.
			added := map[string]int{}
			countLines(added, now, 1)
			countLines(added, old, -1)
			for line, count := range added {
				spare[line] += max(count, 0)
			}
		case hunk.Partial:
			expected = strings.ReplaceAll(expected, old, now)
		default:
			expected = strings.Replace(expected, old, now, 1)
		}
	}
	countLines(spare, expected, 1)
	countLines(spare, after, -1)
	for line, count := range spare {
		if count < 0 && line != "" {
			return false
		}
	}
	return true
}

func countLines(counts map[string]int, text string, each int) {
	for line := range strings.Lines(text) {
		counts[strings.TrimSpace(line)] += each
	}
}

// takeBack gives the text that a tool found. It is false unless each hunk has one place in the text that the tool left.
func takeBack(hunks []edits.Hunk, text string) ([]byte, bool) {
	for _, hunk := range slices.Backward(hunks) {
		if hunk.After == "" || strings.Count(text, hunk.After) != 1 {
			return nil, false
		}
		text = strings.Replace(text, hunk.After, hunk.Before, 1)
	}
	return []byte(text), true
}
