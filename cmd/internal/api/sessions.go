package api

import (
	"context"
	"slices"

	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/schema"
)

// SessionsRequest narrows the history.
type SessionsRequest struct {
	// Session, if set, asks for that one alone.
	Session  string          `json:"session,omitempty"`
	Project  string          `json:"project,omitempty"`
	Provider schema.Provider `json:"provider,omitempty"`
	Since    schema.Time     `json:"since,omitempty"`
	Limit    int             `json:"limit,omitempty"`
	// Detail asks for each row's SessionDetail, which takes reading all of the session's events.
	Detail bool `json:"detail,omitempty"`
}

// SessionRow is a session, with its state if it is live.
type SessionRow struct {
	sessions.Session
	State presence.State `json:"state"`
	// The detail is nil unless it was asked for.
	*SessionDetail
}

// SessionList is a part of the history, the most recently active first.
type SessionList struct {
	Sessions []SessionRow `json:"sessions"`
	// More says that the limit left some out.
	More bool `json:"more"`
	Legend
}

// Sessions lists the sessions of every provider and machine.
var Sessions = Query("sessions", func(ctx context.Context, r *Reading, request SessionsRequest) (SessionList, error) {
	list := SessionList{Sessions: []SessionRow{}, Legend: r.legend()}
	found, err := r.selectSessions(ctx, request)
	if request.Limit > 0 && len(found) > request.Limit {
		found, list.More = found[:request.Limit], true
	}
	for _, session := range found {
		row := SessionRow{Session: session, State: presence.Ended}
		if live, ok := presence.Get(r.Views, session.Origin, session.ID, r.Now); ok {
			row.State = live.State
		}
		if request.Detail && err == nil {
			row.SessionDetail, err = r.sessionDetail(ctx, &session)
		}
		list.Sessions = append(list.Sessions, row)
		list.add(r, session.Origin, session.Project)
	}
	return list, err
})

func (r *Reading) selectSessions(ctx context.Context, request SessionsRequest) ([]sessions.Session, error) {
	if request.Session != "" {
		session, err := sessions.Find(r.Views, request.Session)
		return []sessions.Session{session}, err
	}
	ids, err := r.narrowTo(ctx, request.Project)
	if err != nil {
		return nil, err
	}
	filter := sessions.Filter{Projects: ids, Provider: request.Provider, Since: request.Since}
	if request.Limit > 0 {
		filter.Limit = request.Limit + 1
	}
	return sessions.List(r.Views, filter), nil
}

// PresenceRequest narrows presence to a project.
type PresenceRequest struct {
	Asked
	// Others leaves out the caller's own session.
	Others  bool   `json:"others,omitempty"`
	Project string `json:"project,omitempty"`
}

// PresenceList is who is at work now.
type PresenceList struct {
	Sessions   []presence.Session   `json:"sessions"`
	Collisions []presence.Collision `json:"collisions"`
	Legend
}

// Presence lists the live sessions and their claims.
var Presence = Query("presence", func(ctx context.Context, r *Reading, request PresenceRequest) (PresenceList, error) {
	ids, err := r.narrowTo(ctx, request.Project)
	live := slices.DeleteFunc(presence.Live(r.Views, r.Now), func(s presence.Session) bool { return outside(ids, s.Project) })
	list := PresenceList{live, presence.Collisions(r.Views, live, r.Now), r.legend()}
	if request.Others {
		own := r.requester(ctx, request.Asked)
		list.Sessions = slices.DeleteFunc(slices.Clone(live), func(s presence.Session) bool { return own.identified && s.ID == own.session.ID })
	}
	for _, session := range live {
		list.add(r, session.Origin, session.Project)
	}
	return list, err
}).ForAgents()

// StagnationRequest narrows the findings.
type StagnationRequest struct {
	Project string `json:"project,omitempty"`
	// Old includes the findings that were never overcome, though their sessions have ended or moved on.
	Old bool `json:"old,omitempty"`
}

// StagnationList is the open findings, the latest first.
type StagnationList struct {
	Findings []stagnation.Finding `json:"findings"`
	Legend
}

// Stagnation lists the sessions that are stuck.
var Stagnation = Query("stagnation", func(ctx context.Context, r *Reading, request StagnationRequest) (StagnationList, error) {
	ids, err := r.narrowTo(ctx, request.Project)
	open := stagnation.Stuck(r.Views, r.Now)
	if request.Old {
		open = stagnation.Open(r.Views, 0)
	}
	open = slices.DeleteFunc(open, func(f stagnation.Finding) bool { return outside(ids, f.Project) })
	list := StagnationList{open, r.legend()}
	for _, finding := range open {
		list.add(r, finding.Origin, finding.Project)
	}
	return list, err
})
