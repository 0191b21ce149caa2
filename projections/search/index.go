// Package search is the view that finds prompts, commands, paths and answers.
//
// Each session's texts are kept in blocks, and each block has a bitmap of the
// trigrams in it. Folding an event costs two writes however many words it
// has; a query reads the bitmaps and opens only the blocks that can match.
package search

import (
	"slices"
	"strings"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

const name = "search"

// View is the search index.
var View = projections.View{Name: name, Version: 1, Fold: fold}

// Field says what kind of text was found.
type Field string

// The fields that are searched.
const (
	Prompt  Field = "prompt"
	Command Field = "command"
	Path    Field = "path"
	Answer  Field = "answer"
)

// Fields lists every Field.
var Fields = []Field{Prompt, Command, Path, Answer}

const (
	blockEntries = 128
	// A block is closed once this many of its bits are set: past it, a bitmap rules out too little.
	blockBits = bitmapBits / 3
	// entryBytes bounds what is kept of a text that an event holds whole, such as a very long command.
	entryBytes = 2 * schema.InlineBytes
)

// A block summarises some consecutive entries of one session on one origin.
type block struct {
	Provider    schema.Provider
	Name        string // the provider's id of the session
	Project     string
	First, Last schema.Time
	Entries     int
	Bits        int
	Trigrams    bitmap
}

type entry struct {
	Seq   uint64
	Time  schema.Time
	Field Field
	Text  string
}

var (
	blocks    = projections.NewTable[block](name, "block")     // session/origin/number
	entries   = projections.NewTable[entry](name, "entry")     // a block's key, then the entry's number
	open      = projections.NewTable[int](name, "open")        // session/origin: the number of the block being filled
	forgotten = projections.NewTable[[]string](name, "forgot") // session: the origins that erased it, sorted
)

func fold(w *projections.Writer, e *schema.Event) {
	if e.Kind == schema.TextForgotten && e.Facts.Erasure != nil {
		forget(w, e.Facts.Erasure.Scope, e.Origin)
		return
	}
	field, text := searchable(e)
	if text == "" || e.Session == "" || e.TextScope() != e.Session {
		return
	}
	// Another origin's erasure has no place in this origin's order, so it covers all of it.
	if erasers, _ := forgotten.Get(w, e.Session); slices.ContainsFunc(erasers, func(o string) bool { return o != e.Origin }) {
		return
	}
	if len(text) > entryBytes {
		text = strings.ToValidUTF8(text[:entryBytes], "")
	}

	owner := projections.Key(e.Session, e.Origin)
	number, _ := open.Get(w, owner)
	key := projections.Key(owner, projections.Ordinal(number))
	b, found := blocks.Get(w, key)
	if !found || b.Entries >= blockEntries || b.Bits >= blockBits || b.Project != e.Project {
		number++
		open.Put(w, owner, number)
		key = projections.Key(owner, projections.Ordinal(number))
		b = block{Provider: e.Provider, Name: e.Facts.SessionName, Project: e.Project, First: e.Time, Trigrams: newBitmap()}
	}
	entries.Put(w, projections.Key(key, projections.Ordinal(b.Entries)), entry{Seq: e.Seq, Time: e.Time, Field: field, Text: text})
	b.First, b.Last = min(b.First, e.Time), max(b.Last, e.Time)
	b.Entries++
	b.Bits += b.Trigrams.add(text)
	blocks.Put(w, key, b)
}

// searchable picks the one text of an event that is indexed. A call is indexed when it is announced,
// so that refused ones can be found too.
func searchable(e *schema.Event) (Field, string) {
	switch {
	case e.Kind == schema.PromptSubmit:
		return Prompt, e.Text.Prompt
	case e.Kind == schema.ShellBefore:
		return Command, e.Text.Command
	case e.Kind.BeforeAction() && e.Facts.Tool != nil:
		var paths []string
		for _, file := range e.Facts.Tool.Files {
			paths = append(paths, file.Path)
		}
		return Path, strings.Join(paths, "\n")
	default:
		return Answer, e.Text.Answer
	}
}

func forget(w *projections.Writer, session, by string) {
	prefix := projections.Key(session, "")
	deleteAll(w, entries, prefix)
	deleteAll(w, blocks, prefix)
	deleteAll(w, open, prefix)
	erasers, _ := forgotten.Get(w, session)
	if at, known := slices.BinarySearch(erasers, by); !known {
		forgotten.Put(w, session, slices.Insert(erasers, at, by))
	}
}

func deleteAll[T any](w *projections.Writer, table *projections.Table[T], prefix string) {
	var keys []string
	for key := range table.Scan(w, prefix) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		table.Delete(w, key)
	}
}
