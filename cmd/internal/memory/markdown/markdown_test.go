package markdown

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/harness/harness/cmd/internal/memory"
	"github.com/harness/harness/schema"
)

const handWritten = `---
name: notes
---
# Build

Use Go 1.26,
and nothing older.

<!-- a remark
over two lines -->

Style
=====

1. Tabs, not spaces
2) Run this first:
   ` + "```" + `
   - make lint

   # all of it
   ` + "```" + `
* Café prices are in €
  - nested stays with it

***
#hashtag is no heading <!-- harness: Personal preference pinned -->
`

func TestHandWrittenNotesReadTheSameHoweverSaved(t *testing.T) {
	t.Parallel()
	want := []string{
		"Use Go 1.26,\nand nothing older.", "Tabs, not spaces", "Run this first:\n```\n- make lint\n\n# all of it\n```",
		"Café prices are in €\n- nested stays with it", "#hashtag is no heading",
	}
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(handWritten)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"plain": handWritten, "BOM": "\uFEFF" + handWritten, "UTF-16": utf16, "padded": "\n\n" + strings.ReplaceAll(handWritten, "\n", " \n"),
		"no-break spaces": strings.ReplaceAll(handWritten, " ", "\u00a0"),
		"CRLF":            strings.ReplaceAll(handWritten, "\n", "\r\n"), "CR": strings.ReplaceAll(handWritten, "\n", "\r"),
	} {
		notes, err := Parse("n.md", []byte(saved))
		var texts []string
		for _, note := range notes {
			texts = append(texts, note.Text)
		}
		if err != nil || !slices.Equal(texts, want) {
			t.Fatalf("%s: %q, %v", name, texts, err)
		}
		if last := notes[4]; last.Plane != schema.PlanePersonal || last.Type != schema.MemoryPreference || !last.Pinned {
			t.Errorf("%s: the attributes gave %+v", name, last)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"- a\n- caf\xe9\n":                       "n.md:2: this is not UTF-8",
		"\n\n- a <!-- harness: expires=soon -->": `n.md:3: "expires=soon" is not an attribute`,
		"- a\n\n<!-- never closed\n- b\n":        "n.md:3: this comment is never closed",
	} {
		if _, err := Parse("n.md", []byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", input, err)
		}
	}
}

func TestExportReadsBack(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{"word", " ", "\n", "\n\n", "- ", "# ", "```", "---", "<!--", "-->", commentOpen, "1. ", "\t", "é", "  "})
	note := rapid.Custom(func(t *rapid.T) memory.Note {
		return memory.Note{
			Text: memory.Tidy(strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "text"), "")), Plane: schema.PlaneProject, Type: schema.MemoryDecision,
			Pinned: rapid.Bool().Draw(t, "pinned"), Expires: schema.Time(rapid.Int64Range(0, 2).Draw(t, "expires") * 1e18),
		}
	}).Filter(func(n memory.Note) bool { return n.Text != "" })
	rapid.Check(t, func(t *rapid.T) {
		notes := rapid.SliceOf(note).Draw(t, "notes")
		read, err := Parse("n.md", []byte(Write(notes)))
		for i := range read {
			read[i].Source = ""
		}
		if err != nil || !slices.Equal(read, notes) {
			t.Fatalf("%q read back as %+v, %v", Write(notes), read, err)
		}
	})
}
