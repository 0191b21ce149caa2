package timeline

import (
	"cmp"
	"slices"

	"github.com/harness/harness/schema"
)

// Build tells the story of one session's events, oldest first.
func Build(events []*schema.Event) []Entry {
	events = slices.Clone(events)
	// A subagent's transcript is imported after its parent's, so the log's order is not the story's.
	slices.SortStableFunc(events, func(a, b *schema.Event) int { return cmp.Compare(a.Time, b.Time) })

	var told []*turn
	for _, source := range []schema.Source{schema.SourceHook, schema.SourceTranscript, schema.SourceStream} {
		told = merge(told, turnsOf(events, source))
	}
	told = append(told, turnsOf(events, schema.SourceHarness, schema.SourceOperator, schema.SourceAgent)...)

	entries := requests(events)
	for _, t := range told {
		for _, entry := range t.entries {
			entries = append(entries, *entry)
		}
	}
	slices.SortStableFunc(entries, earlier)
	return nest(entries)
}

func turnsOf(events []*schema.Event, sources ...schema.Source) []*turn {
	a := account{calls: map[string][]*Entry{}}
	for _, e := range events {
		if slices.Contains(sources, e.Source) {
			a.add(e)
		}
	}
	return a.turns
}

// requests lists each request to a model once, with each count at the most that any source reported.
func requests(events []*schema.Event) []Entry {
	var entries []Entry
	index := map[string]int{}
	for _, e := range events {
		usage := e.Facts.Usage
		if usage == nil {
			continue
		}
		i, known := index[usage.Request]
		if !known {
			i, index[usage.Request] = len(entries), len(entries)
			entries = append(entries, Entry{Ref: e.Ref(), Kind: Request, Time: e.Time, Title: e.Facts.Model, ID: usage.Request})
		}
		if !known || e.Imported() { // a stream names subagents by other ids
			entries[i].agent = e.Facts.Agent
		}
		entries[i].Tokens = entries[i].Tokens.Combine(usage.Tokens, func(a, b int64) int64 { return max(a, b) })
	}
	return entries
}

// nest gathers each subagent's entries under one, which stands where the subagent began.
func nest(flat []Entry) []Entry {
	var entries []Entry
	index := map[string]int{}
	for _, entry := range flat {
		if entry.agent == nil || entry.agent.ID == "" {
			entries = append(entries, entry)
			continue
		}
		i, known := index[entry.agent.ID]
		if !known {
			i, index[entry.agent.ID] = len(entries), len(entries)
			entries = append(entries, Entry{Ref: entry.Ref, Kind: Subagent, Time: entry.Time, Title: "Subagent", ID: entry.agent.ID})
		}
		parent := &entries[i]
		if entry.Kind != Request && !slices.ContainsFunc(parent.Entries, func(e Entry) bool { return e.Kind != Request }) {
			// Requests come from transcripts, whose clock need not be that of the hooks.
			parent.Ref, parent.Time = entry.Ref, entry.Time
		}
		parent.Text, parent.End = cmp.Or(parent.Text, entry.agent.Type), max(parent.End, entry.Time, entry.End)
		parent.Entries = append(parent.Entries, entry)
	}
	slices.SortStableFunc(entries, earlier)
	return entries
}

func earlier(a, b Entry) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq)) }

// Without returns the entries that are not of the given kind, at any depth.
func Without(entries []Entry, kind Kind) []Entry {
	var kept []Entry
	for _, entry := range entries {
		entry.Entries = Without(entry.Entries, kind)
		if entry.Kind != kind && (entry.Kind != Subagent || len(entry.Entries) > 0) {
			kept = append(kept, entry)
		}
	}
	return kept
}
