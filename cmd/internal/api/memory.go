package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
)

func (r *Reading) memoryViewer(who *requester) memory.Viewer {
	return memory.Viewer{Origin: r.Origin, Project: who.workspace.Project, Now: r.Now}
}

// memoryNamed finds an entry by the start of its id. An agent finds only what it may be shown.
func (r *Reading) memoryNamed(who *requester, id string) (memory.Entry, error) {
	var found []memory.Entry
	for entry := range memory.All(r.Views, r.memoryViewer(who), id) {
		found = append(found, entry)
		if len(found) > 1 {
			return memory.Entry{}, fmt.Errorf("more than one memory begins with %q: give more of the id", id)
		}
	}
	switch {
	case len(found) == 0 || id == "":
		return memory.Entry{}, fmt.Errorf("no memory of this project begins with %q: "+
			"`harness memory list --all` shows them, and `harness lessons list` the lessons", id)
	case who.agent && found[0].State != memory.Active:
		return memory.Entry{}, fmt.Errorf("memory %s is %s", found[0].ID, found[0].State)
	}
	return found[0], nil
}

// MemoryRequest asks for one memory, for those that match a query, or else for all.
type MemoryRequest struct {
	Asked
	ID    string       `json:"id,omitempty"`
	Query string       `json:"query,omitempty"`
	Plane schema.Plane `json:"plane,omitempty"`
	// All includes those that are not in force. An agent is never shown them.
	All   bool `json:"all,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

// MemoryList is memories, the best match or else the pinned and newest first.
type MemoryList struct {
	Memories []memory.Entry `json:"memories"`
	// Quarantined counts those that wait for approval and are not listed.
	Quarantined int         `json:"quarantined"`
	Now         schema.Time `json:"now"`
}

// Memories reads memory.
var Memories = Query("memory", func(ctx context.Context, r *Reading, request MemoryRequest) (MemoryList, error) {
	who := r.requester(ctx, request.Asked)
	list := MemoryList{Memories: []memory.Entry{}, Now: r.Now}
	viewer := r.memoryViewer(&who)
	switch {
	case request.ID != "":
		entry, err := r.memoryNamed(&who, request.ID)
		return MemoryList{Memories: []memory.Entry{entry}, Now: r.Now}, err
	case request.Query != "":
		list.Memories = append(list.Memories, memory.Search(r.Views, viewer, request.Query, request.Limit)...)
		return list, nil
	}
	for entry := range memory.All(r.Views, viewer, "") {
		switch {
		case entry.Lesson != nil || (request.Plane != "" && entry.Plane != request.Plane):
		case entry.State == memory.Active || (request.All && !who.agent):
			list.Memories = append(list.Memories, entry)
		case entry.State == memory.Quarantined:
			list.Quarantined++
		}
	}
	slices.SortFunc(list.Memories, func(a, b memory.Entry) int {
		switch {
		case a.Pinned && !b.Pinned:
			return -1
		case b.Pinned && !a.Pinned:
			return 1
		}
		return cmp.Or(cmp.Compare(b.Added, a.Added), cmp.Compare(b.Source.Seq, a.Source.Seq))
	})
	if request.Limit > 0 {
		list.Memories = list.Memories[:min(request.Limit, len(list.Memories))]
	}
	return list, nil
}).ForAgents()
