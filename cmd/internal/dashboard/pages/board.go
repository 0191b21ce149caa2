// Package pages puts the views together into what the dashboard's pages show.
package pages

import (
	"cmp"
	"slices"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/presence"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/projections/sessions"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/projections/stagnation"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// A Board is the views at one moment, as one reader sees them.
type Board struct {
	Views  projections.Reader
	At     schema.Time
	Origin string
	Zone   *time.Location
	Prices *prices.Table
}

// stuck is the state of a live session with an open finding of stagnation.
const stuck presence.State = "stuck"

// byUrgency lists the states, those that most need a person first.
var byUrgency = []presence.State{stuck, presence.Waiting, presence.OutOfQuota, presence.Working, presence.Idle}

// States lists every state that a Card can have.
func States() []presence.State { return append(slices.Clone(byUrgency), presence.Ended) }

// A Card sums up one session.
type Card struct {
	ID       string          `json:"id"`
	Session  string          `json:"session"`
	Provider schema.Provider `json:"provider"`
	Project  string          `json:"project"`
	// Machine is empty for this one.
	Machine   string         `json:"machine"`
	Branch    string         `json:"branch"`
	Model     string         `json:"model"`
	Title     string         `json:"title"`
	State     presence.State `json:"state"`
	Since     schema.Time    `json:"since"`
	Started   schema.Time    `json:"started"`
	Last      schema.Time    `json:"last"`
	ToolCalls int            `json:"tool_calls"`
	Refusals  int            `json:"refusals"`
	Troubles  []string       `json:"troubles"`
	Claims    []Claim        `json:"claims"`
	Usage     spend.Sum      `json:"usage"`
}

// A Claim is a file that a session has just written.
type Claim struct {
	Path      string `json:"path"`
	Contended bool   `json:"contended"`
}

// card sums up a session, given the open findings of all sessions.
func (b Board) card(s *sessions.Session, findings []stagnation.Finding) Card {
	card := Card{
		ID: s.ID, Session: cmp.Or(s.Name, s.ID), Provider: s.Provider, Project: projects.Name(b.Views, s.Project),
		Branch: s.Branch, Model: s.Model, Title: s.Title.Text, State: presence.Ended, Started: s.Started, Last: s.Last,
		ToolCalls: s.ToolCalls, Refusals: s.Refusals, Usage: spend.Session(b.Views, b.Prices, s.ID),
	}
	if s.Origin != b.Origin {
		origin, _ := projects.GetOrigin(b.Views, s.Origin)
		card.Machine = cmp.Or(origin.Host, s.Origin)
	}
	live, isLive := presence.Get(b.Views, s.Origin, s.ID, b.At)
	if !isLive {
		return card
	}
	card.State, card.Since = live.State, live.Since
	contended := presence.Collisions(b.Views, []presence.Session{live}, b.At)
	for _, claim := range slices.Backward(live.Claims) {
		card.Claims = append(card.Claims, Claim{
			claim.Path, slices.ContainsFunc(contended, func(c presence.Collision) bool { return c.Path == claim.Path }),
		})
	}
	for _, finding := range findings {
		if finding.Origin != s.Origin || finding.ID != s.ID {
			continue
		}
		card.Troubles = append(card.Troubles, finding.String())
		// A question to the operator is the more pressing news, since answering it may be the cure.
		if live.State != presence.Waiting {
			card.State, card.Since = stuck, finding.Since
		}
	}
	return card
}

// Now is who is at work, and what the day has cost the operator.
type Now struct {
	At         schema.Time          `json:"at"`
	Live       []Card               `json:"live"`
	Recent     []Card               `json:"recent"`
	Collisions []presence.Collision `json:"collisions"`
	Today      spend.Sum            `json:"today"`
}

// Now lists the live sessions, those that need a person first, and the last few that have ended.
func (b Board) Now() Now {
	const recent = 6
	live := presence.Live(b.Views, b.At)
	findings := stagnation.Stuck(b.Views, b.At)
	from, to := spend.Day(b.At, b.Zone)
	own, _ := projects.SplitOrigins(b.Views, b.Origin)
	today := spend.Between(b.Views, b.Prices, from, to, spend.Filter{Origins: own})
	now := Now{At: b.At, Collisions: presence.Collisions(b.Views, live, b.At), Today: today}
	for i := range now.Collisions {
		now.Collisions[i].Project = projects.Name(b.Views, now.Collisions[i].Project)
	}
	for _, l := range live {
		if s, known := sessions.Get(b.Views, l.Origin, l.ID); known {
			now.Live = append(now.Live, b.card(&s, findings))
		}
	}
	// Within a state the order is by start, so that cards do not jump about with every hook.
	slices.SortFunc(now.Live, func(x, y Card) int {
		return cmp.Or(slices.Index(byUrgency, x.State)-slices.Index(byUrgency, y.State),
			cmp.Compare(y.Started, x.Started), cmp.Compare(x.ID, y.ID))
	})
	for _, s := range sessions.List(b.Views, sessions.Filter{Limit: len(live) + recent}) {
		if len(now.Recent) < recent && !slices.ContainsFunc(live, func(l presence.Session) bool { return l.ID == s.ID }) {
			now.Recent = append(now.Recent, b.card(&s, findings))
		}
	}
	return now
}

// Sessions is the newest part of the history.
type Sessions struct {
	At       schema.Time `json:"at"`
	Sessions []Card      `json:"sessions"`
	More     bool        `json:"more"`
}

// Sessions lists the limit sessions that were last active.
func (b Board) Sessions(limit int) Sessions {
	list := sessions.List(b.Views, sessions.Filter{Limit: limit + 1})
	findings := stagnation.Stuck(b.Views, b.At)
	page := Sessions{At: b.At, More: len(list) > limit}
	for i := range min(len(list), limit) {
		page.Sessions = append(page.Sessions, b.card(&list[i], findings))
	}
	return page
}
