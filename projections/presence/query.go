package presence

import (
	"cmp"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

// State is what a session is doing.
type State string

// The states of a session.
const (
	Working State = "working"
	// Idle is between turns.
	Idle State = "idle"
	// Waiting has a permission prompt open, for the main agent or a subagent.
	Waiting State = "waiting"
	// OutOfQuota is between turns, after one that failed because the account had nothing left.
	OutOfQuota State = "out-of-quota"
	Ended      State = "ended"
)

// BetweenTurns reports whether the session is open and will do nothing until it is prompted.
func (s State) BetweenTurns() bool { return s == Idle || s == OutOfQuota }

// Session is what was last heard of a session.
type Session struct {
	Origin   string          `json:"origin"`
	Provider schema.Provider `json:"provider"`
	// Name is the provider's id of the session, and ID the opaque one.
	Name     string `json:"session"`
	ID       string `json:"id"`
	Project  string `json:"project"`
	Worktree string `json:"worktree"`
	Branch   string `json:"branch,omitempty"`
	Model    string `json:"model,omitempty"`
	State    State  `json:"state"`
	// Since is when it entered that state, and Seen its last heartbeat.
	Since schema.Time `json:"since"`
	Seen  schema.Time `json:"seen"`
	// Claims come oldest first.
	Claims []Claim `json:"claims"`
	// ReadOutside says that the session has read content from the web or another MCP server.
	ReadOutside bool `json:"read_outside,omitempty"`
	// Persist is set if its environment forbids it to add memories.
	Persist schema.Persist `json:"persist,omitempty"`
}

// Get returns a session if it is live at now, with the claims that still stand.
func Get(r projections.Reader, origin, id string, now schema.Time) (Session, bool) {
	return live(r, projections.Key(origin, id), now)
}

func live(r projections.Reader, key string, now schema.Time) (Session, bool) {
	rec, ok := records.Get(r, key)
	if !ok || rec.State == Ended || now >= rec.expiry() {
		return Session{}, false
	}
	session := rec.Session
	session.Claims = slices.DeleteFunc(append([]Claim{}, rec.Claims...), func(c Claim) bool { return now.Sub(c.At) >= ClaimLife })
	return session, true
}

// Live lists the sessions of every origin and project that are live at now, the last heard first.
func Live(r projections.Reader, now schema.Time) []Session {
	all := []Session{}
	for _, key := range expiring.Range(r, expiringKey(now, ""), "") {
		if session, ok := live(r, key, now); ok {
			all = append(all, session)
		}
	}
	slices.SortStableFunc(all, func(a, b Session) int { return cmp.Compare(b.Seen, a.Seen) })
	return all
}
