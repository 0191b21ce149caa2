package api

import (
	"context"
	"errors"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/steps"
	"github.com/harness/harness/schema"
)

// Forgotten names the session whose text was erased.
type Forgotten struct {
	Session  string          `json:"session"`
	Provider schema.Provider `json:"provider"`
	// Elsewhere says that another machine recorded the session, and still has its text.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// Forget erases the text and the snapshots of the session with the given id, and the lessons that quote it.
var Forget = Action("forget", func(ctx context.Context, call *Call, id string) (Forgotten, error) {
	var session sessions.Session
	var lessons []memory.Entry
	err := call.Read(ctx, func(r *Reading) (err error) {
		if note, ok := handoff.Get(r.Views, r.Origin, id); ok && note.Provider == "" {
			// A handoff that was set with no session has text, but no place in the history.
			session = sessions.Session{ID: note.ID, Name: note.Name, Origin: note.Origin, Project: note.Project}
			return nil
		}
		if session, err = sessions.Find(r.Views, id); err != nil {
			return err
		}
		lessons = memory.LearnedFrom(r.Views, session.ID)
		// This comes first, since the views no longer list the snapshots of a session that is forgotten.
		return r.Pipeline.Snapshots().Erase(steps.Held(r.Views, r.Origin, session.ID))
	})
	if err != nil {
		return Forgotten{}, err
	}
	scopes := []schema.Header{{Source: schema.SourceOperator, Project: session.Project, Scope: session.ID}}
	for _, lesson := range lessons {
		for _, scope := range lesson.Scopes {
			scopes = append(scopes, schema.Header{Source: schema.SourceOperator, Project: lesson.Project, Scope: scope})
		}
	}
	err = errors.Join(call.Pipeline.Forget(ctx, scopes...), call.capsuleShelf().Forget(session.ID))
	for _, lesson := range lessons {
		err = errors.Join(err, call.capsuleShelf().Forget(lesson.ID))
	}
	return Forgotten{session.Name, session.Provider, session.Origin != call.Pipeline.Log().Origin()}, err
})

// BackupMade says what a backup holds.
type BackupMade struct {
	Dir    string `json:"dir"`
	Origin string `json:"origin"`
	Events uint64 `json:"events"`
}

// Backup copies the home into the directory with the given absolute path.
var Backup = Action("backup", func(ctx context.Context, call *Call, dir string) (BackupMade, error) {
	call.Refresh(ctx)
	head, err := call.Pipeline.Backup(ctx, dir)
	return BackupMade{dir, head.Origin, head.Seq}, err
})
