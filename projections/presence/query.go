package presence

import (
	"cmp"
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/projects"
	"github.com/harness/harness/schema"
)

// State is what a session is doing.
type State string

// The states of a session.
const (
	Working State = "working"
	// Idle is between turns.
	Idle State = "idle"
	// Waiting is held up until the operator answers a question.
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

// Claim is a file that a session wrote a short while ago.
type Claim struct {
	// Path is relative to the worktree.
	Path     string      `json:"path"`
	At       schema.Time `json:"at"`
	Project  string      `json:"-"`
	Worktree string      `json:"worktree"`
}

// Holder is a session that claims a file.
type Holder struct {
	Origin string
	// Session is the opaque id, and Name the provider's.
	Session  string
	Name     string
	Provider schema.Provider
	Worktree string
	// At is the time of its last write to the file.
	At schema.Time
}

// Mark identifies the holder's claim of path in a note.
func (h Holder) Mark(path string) string { return schema.ID(h.Origin, h.Session, path) }

// Get returns a session if it is live at now, with the claims that still stand.
func Get(r projections.Reader, origin, id string, now schema.Time) (Session, bool) {
	return live(r, projections.Key(origin, id), now)
}

func live(r projections.Reader, key string, now schema.Time) (Session, bool) {
	rec, ok := records.Get(r, key)
	if !ok || rec.State == Ended || now.Sub(rec.Seen) >= Silence {
		return Session{}, false
	}
	session := rec.Session
	session.Claims = slices.DeleteFunc(append([]Claim{}, rec.Claims...), func(c Claim) bool { return now.Sub(c.At) >= ClaimLife })
	return session, true
}

// Live lists the sessions of every origin and project that are live at now, the last heard first.
func Live(r projections.Reader, now schema.Time) []Session {
	all := []Session{}
	for _, key := range recent.Range(r, recentKey(now.Add(-Silence), ""), "") {
		if session, ok := live(r, key, now); ok {
			all = append(all, session)
		}
	}
	slices.SortStableFunc(all, func(a, b Session) int { return cmp.Compare(b.Seen, a.Seen) })
	return all
}

// Holders lists the sessions that claim a file of a project at now, in any
// worktree and on any machine, the latest writer first. It does no Scan.
func Holders(r projections.Reader, project, path string, now schema.Time) []Holder {
	var all []Holder
	for _, id := range projects.IDs(r, project) {
		list, _ := holders.Get(r, projections.Key(id, path))
		for _, holder := range list {
			if now.Sub(holder.At) < ClaimLife {
				all = append(all, holder)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Holder) int { return cmp.Compare(b.At, a.At) })
	return all
}

// Neighbours lists the other sessions that claim path in the event's own worktree.
func Neighbours(r projections.Reader, e *schema.Event, path string) []Holder {
	return slices.DeleteFunc(Holders(r, e.Project, path, e.Recorded), func(h Holder) bool {
		return h.Worktree != e.Worktree || h.Session == e.Session
	})
}

// Warned reports whether the event's session has been sent the note NoteWarned with this mark.
func Warned(r projections.Reader, e *schema.Event, mark string) bool {
	rec, _ := records.Get(r, projections.Key(e.Origin, e.Session))
	return slices.Contains(rec.Warned, mark)
}

// Collision is a file that several live sessions claim.
type Collision struct {
	Project string `json:"project"`
	Path    string `json:"path"`
	// Sessions are opaque ids.
	Sessions []string `json:"sessions"`
}

// Collisions finds the files that the given sessions contend for: in one
// worktree, or in one project on different machines.
func Collisions(r projections.Reader, sessions []Session, now schema.Time) []Collision {
	found := []Collision{}
	for _, session := range sessions {
		for _, claim := range session.Claims {
			contended := slices.ContainsFunc(Holders(r, claim.Project, claim.Path, now), func(h Holder) bool {
				return h.Session != session.ID && (h.Worktree == claim.Worktree || h.Origin != session.Origin)
			})
			if !contended {
				continue
			}
			project := projects.Canonical(r, claim.Project)
			i := slices.IndexFunc(found, func(c Collision) bool { return c.Project == project && c.Path == claim.Path })
			if i < 0 {
				i, found = len(found), append(found, Collision{Project: project, Path: claim.Path})
			}
			found[i].Sessions = append(found[i].Sessions, session.ID)
		}
	}
	return found
}
