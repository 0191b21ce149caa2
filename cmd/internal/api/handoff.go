package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/projections/handoff"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// HandoffRequest asks for a project's slices, or one session's.
type HandoffRequest struct {
	Asked
	Session string `json:"session,omitempty"`
	Project string `json:"project,omitempty"`
	// Own asks for the caller's slice and, until it has changed a file, the work that it would carry on with.
	Own bool `json:"own,omitempty"`
	// Whole asks for the whole goal and every instruction.
	Whole bool `json:"whole,omitempty"`
	// Old includes slices too old to be inherited.
	Old   bool `json:"old,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

// HandoffRow is a slice and what becomes of it.
type HandoffRow struct {
	handoff.Slice
	Live bool `json:"live"`
	// Next marks the slice that a session started here would be told of.
	Next bool `json:"next"`
	// Quarantined marks another operator's, which no agent is shown until it is approved.
	Quarantined bool `json:"quarantined"`
}

// HandoffList is where a project's work stands, the latest slice first.
type HandoffList struct {
	ProjectName string       `json:"project_name"`
	Mode        policy.Mode  `json:"mode"`
	Branch      string       `json:"git_branch"`
	Head        string       `json:"git_sha"`
	Updated     schema.Time  `json:"updated_at"`
	Slices      []HandoffRow `json:"slices"`
	Legend
}

// Handoff shows slices.
var Handoff = Query("handoff", func(ctx context.Context, r *Reading, request HandoffRequest) (HandoffList, error) {
	who := r.requester(ctx, request.Asked)
	rules, git := r.policyOver(&who), cmp.Or(who.workspace.Git(), &schema.Git{})
	list := HandoffList{
		ProjectName: cmp.Or(rules.ProjectName, r.nameOf(who.workspace)), Mode: rules.Mode, Branch: git.Branch, Head: git.Head,
		Slices: []HandoffRow{}, Legend: r.legend(),
	}
	place := r.place(ctx, &who)
	found, err := r.selectSlices(ctx, place, request)
	if request.Project != "" && len(found) > 0 {
		list.ProjectName, list.Branch, list.Head = projects.Name(r.Views, found[0].Project), found[0].Branch, found[0].Head
	}
	var next handoff.Link
	if offered := handoff.Offered(r.Views, place).Slice; offered != nil && rules.Handoff.Enabled {
		next = offered.Link()
	}
	for _, slice := range found {
		row := HandoffRow{Slice: slice, Next: slice.Link() == next, Quarantined: !trust.Handoff(r.Views, r.Origin, slice.Origin, slice.ID)}
		if row.Quarantined && who.agent {
			continue
		}
		row.Assess(r.Views, place)
		if request.Whole {
			row.Expand(r.Views, r.storedText)
		}
		_, row.Live = presence.Get(r.Views, slice.Origin, slice.ID, r.Now)
		list.Slices, list.Updated = append(list.Slices, row), max(list.Updated, slice.Updated)
		list.add(r, slice.Origin, slice.Project)
	}
	return list, err
}).ForAgents()

// storedText is a handoff.Fetch. Where the content store no longer has a text, its two ends remain.
func (r *Reading) storedText(session, ref string) string {
	text, _ := r.Pipeline.Content().Get(session, ref)
	return string(text)
}

// ownWork is what a session means by "the handoff".
func (r *Reading) ownWork(place *handoff.Place) (found []handoff.Slice) {
	own, _ := handoff.Get(r.Views, r.Origin, place.Session)
	if !own.Empty() {
		found = append(found, own)
	}
	if len(own.Files) == 0 && len(own.Lineage) == 0 {
		if earlier := handoff.Requested(r.Views, place, handoff.Intent{CarryOn: true}).Slice; earlier != nil {
			found = append(found, *earlier)
		}
	}
	return found
}

func (r *Reading) selectSlices(ctx context.Context, place *handoff.Place, request HandoffRequest) ([]handoff.Slice, error) {
	switch {
	case request.Session != "":
		slice, err := r.sliceNamed(request.Session)
		return []handoff.Slice{slice}, err
	case request.Own:
		return r.ownWork(place), nil
	}
	ids, err := r.narrowTo(ctx, cmp.Or(request.Project, "."))
	var since schema.Time
	if !request.Old {
		since = r.Now.Add(-handoff.Lifetime)
	}
	return handoff.OfProject(r.Views, r.Origin, ids, since, request.Limit), err
}

func (r *Reading) sliceNamed(name string) (handoff.Slice, error) {
	if slice, ok := handoff.Get(r.Views, r.Origin, name); ok {
		return slice, nil
	}
	session, err := sessions.Find(r.Views, name)
	if err != nil {
		return handoff.Slice{}, err
	}
	slice, _ := handoff.GetFor(r.Views, r.Origin, session.Origin, session.ID)
	slice.ID, slice.Name, slice.Origin, slice.Provider = session.ID, session.Name, session.Origin, session.Provider
	return slice, nil
}

// HandoffSetRequest changes one slice: the named session's, else the caller's, else the worktree's latest.
type HandoffSetRequest struct {
	Asked
	Session string `json:"session,omitempty"`
	schema.HandoffChange
}

// HandoffSet adds to or corrects a slice, and returns it.
var HandoffSet = Action("handoff.set", func(ctx context.Context, call *Call, request HandoffSetRequest) (slice handoff.Slice, err error) {
	if err := checkChange(&request.HandoffChange); err != nil {
		return slice, err
	}
	var who requester
	if err := call.Read(ctx, func(r *Reading) error {
		who = r.requester(ctx, request.Asked)
		slice, err = r.sliceToChange(&who, request.Session)
		return err
	}); err != nil {
		return slice, err
	}
	e := who.attribute(&schema.Event{Header: schema.Header{Kind: schema.HandoffSet}})
	e.Session, e.Provider, e.Facts.SessionName, e.Text.Handoff = slice.ID, slice.Provider, slice.Name, &request.HandoffChange
	workspace := who.workspace
	if slice.Worktree != "" && slice.Worktree != workspace.Worktree {
		// The slice stays where its session worked.
		workspace = nil
	} else {
		e.Facts.Git = workspace.Git()
	}
	if _, err := call.Pipeline.Append(ctx, workspace, e, nil); err != nil {
		return slice, err
	}
	err = call.Read(ctx, func(r *Reading) error {
		slice, _ = handoff.Get(r.Views, r.Origin, slice.ID)
		return nil
	})
	return slice, err
}).ForAgents()

func checkChange(change *schema.HandoffChange) error {
	const mostTexts, mostBytes = 50, 16 << 10
	texts := slices.Concat([]string{change.Goal, change.NextAction}, change.Subgoals, change.Blockers, change.Decisions)
	for _, field := range change.Clear {
		if !slices.Contains(handoff.Fields(), field) {
			return Usagef("%q cannot be cleared: use %s", field, strings.Join(handoff.Fields(), ", "))
		}
	}
	switch all := strings.Join(texts, ""); {
	case strings.TrimSpace(all) == "" && len(change.Clear) == 0:
		return Usagef("nothing to set: give a goal, a next action, a subgoal, a blocker or a decision, or a field to clear")
	case len(texts) > mostTexts || len(all) > mostBytes:
		return Usagef("a handoff is a short note: give at most %d items and %d KiB at once; nothing was written", mostTexts, mostBytes>>10)
	}
	return nil
}

func (r *Reading) sliceToChange(who *requester, name string) (handoff.Slice, error) {
	if name != "" {
		slice, err := r.sliceNamed(name)
		switch {
		case err != nil:
		case slice.Origin != r.Origin:
			err = fmt.Errorf("session %s ran on another machine: change its handoff there", slice.Name)
		case who.agent && slice.ID != who.session.ID:
			err = errors.New("a session changes only its own handoff; nothing was written")
		}
		return slice, err
	}
	if s := who.session; s.ID != "" {
		return handoff.Slice{ID: s.ID, Name: s.Name, Provider: s.Provider, Worktree: s.Worktree}, nil
	}
	if who.workspace.Worktree == "" {
		return handoff.Slice{}, errors.New("this directory no longer exists: run it from the project")
	}
	if latest, ok := handoff.Latest(r.Views, r.Origin, who.workspace.Worktree, r.Now); ok && (!who.agent || latest.Provider == "") {
		return latest, nil
	}
	// With no session to speak for, the note is a slice of its own.
	day := r.Now.Std().Format(time.DateOnly)
	return handoff.Slice{ID: schema.SessionID("", who.workspace.Worktree+day), Name: "note-" + day}, nil
}
