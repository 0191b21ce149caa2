package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/harness/harness/cmd/internal/memory"
	"github.com/harness/harness/ingest/intake"
	"github.com/harness/harness/ingest/observe"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/handoff"
	memoryview "github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
)

// MemoryWrite is part of every request that adds memories.
type MemoryWrite struct {
	Asked
	// Persist is what the caller's own environment says.
	Persist schema.Persist `json:"persist,omitempty"`
}

func (r *Reading) memoryWriter(who *requester, request MemoryWrite) memory.Writer {
	return memory.Writer{
		Agent: who.agent, ReadOutside: who.session.ReadOutside, Persist: cmp.Or(request.Persist, who.session.Persist),
		Policy: r.policyOver(who).Memory,
	}
}

// workspaceOf is the workspace that an event about a plane belongs to: none for the personal one.
func (who *requester) workspaceOf(plane schema.Plane) *observe.Workspace {
	if plane == schema.PlanePersonal {
		return nil
	}
	return who.workspace
}

func nothingWritten(err error) error { return fmt.Errorf("%w; nothing was written", err) }

// RememberRequest adds one memory.
type RememberRequest struct {
	MemoryWrite
	memory.Note
	// Supersedes is the start of the id of the memory that it replaces.
	Supersedes string       `json:"supersedes,omitempty"`
	Evidence   []schema.Ref `json:"evidence,omitempty"`
}

// Remembered is the memory that a request added, or that already said the same.
type Remembered struct {
	memoryview.Entry
	Known bool `json:"known"`
}

// String says what became of it, without its text.
func (r Remembered) String() string {
	switch {
	case r.Known:
		return "Already remembered, as " + r.ID + "."
	case r.State == memoryview.Quarantined:
		return "Kept as " + r.ID + ", in quarantine, since this session has read content from outside. " +
			"No session is shown it until the operator approves it."
	}
	return "Remembered as " + r.ID + ", in the " + string(r.Plane) + " plane."
}

// Remember adds a memory.
var Remember = Action("memory.add", func(ctx context.Context, call *Call, request RememberRequest) (done Remembered, err error) {
	var who requester
	var e *schema.Event
	if err := call.Read(ctx, func(r *Reading) error {
		who = r.requester(ctx, request.Asked)
		writer := r.memoryWriter(&who, request.MemoryWrite)
		if err := r.admit(ctx, &who, &writer, &request); err != nil {
			return err
		}
		done.Entry, done.Known = r.alreadyKnown(&who, &request)
		if !done.Known {
			e = who.attribute(writer.Event(&request.Note, who.workspace.Project, request.Supersedes, request.Evidence))
		}
		return nil
	}); err != nil {
		return done, nothingWritten(err)
	}
	if done.Known {
		return done, nil
	}
	viewer := memoryview.Viewer{Origin: call.Pipeline.Log().Origin(), Project: who.workspace.Project, Now: call.Pipeline.Now()}
	// Two sessions that replace one memory at once would leave both successors standing.
	notYetSuperseded := func(views projections.Reader, _ *schema.Event) error {
		if old, _ := memoryview.Get(views, viewer, request.Supersedes); old.State == memoryview.Superseded {
			return nothingWritten(fmt.Errorf("memory %s is already superseded by %s: supersede that one", old.ID, old.SupersededBy))
		}
		return nil
	}
	if _, err := call.Pipeline.Append(ctx, who.workspaceOf(request.Plane), e, notYetSuperseded); err != nil {
		return done, err
	}
	err = call.Pipeline.Read(ctx, func(views projections.Reader) error {
		done.Entry, _ = memoryview.Get(views, viewer, e.Facts.Memory.ID)
		return nil
	})
	return done, err
}).ForAgents()

// admit checks a request, and completes it from the memory that it replaces and the session that makes it.
func (r *Reading) admit(ctx context.Context, who *requester, writer *memory.Writer, request *RememberRequest) error {
	if err := writer.MayWrite(); err != nil {
		return err
	}
	var old memoryview.Entry
	if request.Supersedes != "" {
		var err error
		if old, err = r.memoryNamed(who, request.Supersedes); err != nil {
			return err
		}
		if old.Lesson != nil || (request.Plane != "" && request.Plane != old.Plane) {
			return errors.New("a memory is superseded only by a memory in the same plane; for a lesson, use `harness lessons`")
		}
		request.Supersedes, request.Plane, request.Type = old.ID, old.Plane, cmp.Or(request.Type, old.Type)
	}
	if err := writer.Admit(&request.Note, r.Pipeline.Secrets()); err != nil {
		return err
	}
	switch {
	case request.Plane == schema.PlaneProject && who.workspace.Project == "":
		return errors.New("this directory no longer exists: run it from the project")
	case request.Expires != 0 && request.Expires <= r.Now:
		return errors.New("the time of expiry has passed")
	case old.Pinned && who.agent:
		return fmt.Errorf("the operator pinned memory %s, so only they replace it", old.ID)
	}
	request.Pinned = request.Pinned || old.Pinned
	here := r.here(who)
	for i := range request.Evidence {
		ref := &request.Evidence[i]
		ref.Origin = cmp.Or(ref.Origin, r.Origin)
		if !here.Holds(ctx, *ref) {
			return fmt.Errorf("the log has no event %s: `harness events` lists them", ref)
		}
	}
	if slice, ok := handoff.Get(r.Views, r.Origin, who.session.ID); ok && len(request.Evidence) == 0 {
		request.Evidence = []schema.Ref{{Origin: slice.Origin, Seq: slice.Seq}}
	}
	return nil
}

// alreadyKnown looks among the memories that a session may have been shown, and so may repeat.
func (r *Reading) alreadyKnown(who *requester, request *RememberRequest) (memoryview.Entry, bool) {
	const candidates = 100
	if request.Supersedes != "" {
		return memoryview.Entry{}, false
	}
	for _, entry := range memoryview.Top(r.Views, r.memoryViewer(who), candidates) {
		if entry.Text == request.Text && entry.Plane == request.Plane && entry.Expires == request.Expires && (entry.Pinned || !request.Pinned) {
			return entry, true
		}
	}
	return memoryview.Entry{}, false
}

// ImportNotes adds many memories, all or none.
type ImportNotes struct {
	MemoryWrite
	Notes  []memory.Note `json:"notes"`
	DryRun bool          `json:"dry_run,omitempty"`
}

// ImportedNotes counts what became of them.
type ImportedNotes struct {
	Added   int `json:"added"`
	Known   int `json:"known"`
	Expired int `json:"expired"`
}

// MemoryImport adds the notes that memory does not hold yet.
var MemoryImport = Action("memory.import", func(ctx context.Context, call *Call, request ImportNotes) (counts ImportedNotes, err error) {
	var drafts []*intake.Draft
	if err := call.Read(ctx, func(r *Reading) error {
		who := r.requester(ctx, request.Asked)
		writer := r.memoryWriter(&who, request.MemoryWrite)
		known := map[string]bool{}
		for entry := range memoryview.All(r.Views, r.memoryViewer(&who), "") {
			// An old export must not bring back what was superseded since.
			if entry.State != memoryview.Expired {
				known[string(entry.Plane)+entry.Text] = true
			}
		}
		counts, drafts = ImportedNotes{}, nil
		var faults []string
		for _, note := range request.Notes {
			switch err := writer.Admit(&note, r.Pipeline.Secrets()); {
			case err != nil:
				faults = append(faults, note.Source+": "+err.Error())
			case known[string(note.Plane)+note.Text]:
				counts.Known++
			case note.Expires != 0 && note.Expires <= r.Now:
				counts.Expired++
			default:
				counts.Added++
				known[string(note.Plane)+note.Text] = true
				e := who.attribute(writer.Event(&note, who.workspace.Project, "", nil))
				drafts = append(drafts, r.Pipeline.Prepare(who.workspaceOf(note.Plane), e))
			}
		}
		const faultsShown = 10
		if faults != nil {
			return errors.New(strings.Join(faults[:min(len(faults), faultsShown)], "\n"))
		}
		return writer.MayWrite()
	}); err != nil {
		return counts, nothingWritten(err)
	}
	const batch = 500
	for some := range slices.Chunk(drafts, batch) {
		if err == nil && !request.DryRun {
			_, err = call.Pipeline.Submit(ctx, some...)
		}
	}
	return counts, err
})
