// Package capsule makes, signs and takes in handoff capsules: small, redacted
// JSON files from which an agent of any vendor, on any machine, can carry on.
package capsule

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/harness/harness/schema"
)

// Format is the newest format of capsule that this build reads, and the one it writes.
const Format = 1

// Capsule is the whole file. The signature covers all of it.
type Capsule struct {
	Format  int         `json:"harness_capsule"`
	ID      string      `json:"id"`
	Created schema.Time `json:"created"`
	// Hash covers Body alone, so the same state gives the same hash anywhere.
	Hash      string     `json:"content_hash"`
	Made      Made       `json:"made"`
	Body      Body       `json:"body"`
	Signature *Signature `json:"signature,omitempty"`
}

// Made says where a capsule comes from.
type Made struct {
	Origin string `json:"origin"`
	// Bound says that it resumes on that origin only.
	Bound bool `json:"bound_to_machine,omitempty"`
	// Position is how far the views had got in each origin's events.
	Position []schema.Mark `json:"log_position"`
	// Root fingerprints the worktree's path.
	Root string `json:"root"`
	// Quotes are the ids of the sessions and memories whose text it may hold.
	Quotes []string `json:"quotes,omitempty"`
	// File is where in the worktree the capsule itself was put, which is no drift.
	File string `json:"file,omitempty"`
}

// Body is what a capsule says.
type Body struct {
	Profile   Profile    `json:"profile"`
	Redaction Redaction  `json:"redaction"`
	Workspace Workspace  `json:"workspace"`
	Session   Session    `json:"session,omitzero"`
	Sections  []Section  `json:"sections"`
	Omitted   []Omission `json:"omitted"`
	Degraded  []Degraded `json:"degraded,omitempty"`
	// Memories are the starts of the ids of the project's active memories, to measure drift by.
	Memories []string `json:"memory_set,omitempty"`
}

// Session names whose work a capsule holds.
type Session struct {
	Provider schema.Provider `json:"provider,omitempty"`
	Name     string          `json:"session,omitempty"`
	Outcome  string          `json:"outcome,omitempty"`
}

// Workspace is the checkout that a capsule was made in.
type Workspace struct {
	Project    string `json:"project"`
	Name       string `json:"name"`
	RootCommit string `json:"root_commit,omitempty"`
	Branch     string `json:"branch,omitempty"`
	Head       string `json:"head,omitempty"`
	// Uncommitted are the files that differed from Head, in order. More counts those left off.
	Uncommitted []File `json:"uncommitted,omitempty"`
	More        int    `json:"more_uncommitted,omitempty"`
}

// File is a path in the worktree and a fingerprint of what it held.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Profile caps the number of sections.
type Profile string

// The profiles.
const (
	Compact Profile = "compact"
	Resume  Profile = "resume"
	// Handoff has every section, with all its evidence.
	Handoff Profile = "handoff"
)

// Sections is how many sections the profile holds; 0 if it is no profile.
func (p Profile) Sections() int { return map[Profile]int{Compact: 4, Resume: 8, Handoff: 12}[p] }

// Confidence says how far a section can be relied on.
type Confidence string

// The degrees of confidence.
const (
	// Verified was observed, or stated on purpose, in events that match their hashes.
	Verified Confidence = "verified"
	// Inferred was derived from such events, as a goal is from a prompt.
	Inferred Confidence = "inferred"
	// Stale was observed, but files have changed since.
	Stale Confidence = "stale"
	// Unknown rests on an event that could not be read.
	Unknown Confidence = "unknown"
)

// Section is one topic of a capsule.
type Section struct {
	Name       string     `json:"name"`
	Title      string     `json:"title"`
	Confidence Confidence `json:"confidence"`
	Tokens     int        `json:"tokens"`
	Items      []Item     `json:"items"`
	// Evidence names the events that back it, as ORIGIN:SEQ.
	Evidence []string `json:"evidence,omitempty"`
}

// Item is one statement. The fields after Text belong to next actions and blockers.
type Item struct {
	Text     string `json:"text"`
	Priority int    `json:"priority,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Command  string `json:"command,omitempty"`
	Hard     bool   `json:"hard,omitempty"`
	WayOut   string `json:"way_out,omitempty"`
}

// Omission is a section that a capsule leaves out, and why.
type Omission struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Degraded is a source that could not be read, and what to do about it.
type Degraded struct {
	Source   string `json:"source"`
	Cause    string `json:"cause"`
	NextStep string `json:"next_step"`
}

// Sufficient reports whether the capsule says what the work is, or what to do next.
func (b *Body) Sufficient() bool {
	for _, section := range b.Sections {
		if section.Name == objectiveSection || section.Name == actionsSection {
			return true
		}
	}
	return false
}

// Tokens estimates what a text costs a model: four characters of ASCII, or one other, to a token.
func Tokens(text string) int {
	quarters := 0
	for _, r := range text {
		if quarters++; r >= utf8.RuneSelf {
			quarters += 3
		}
	}
	return (quarters + 3) / 4
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// New wraps a body in an unsigned capsule.
func New(body Body, made Made, now schema.Time) (*Capsule, error) {
	data, err := json.Marshal(&body)
	if err != nil {
		return nil, fmt.Errorf("encode the capsule: %w", err)
	}
	hash := hashOf(data)
	id := schema.ID("capsule", hash, made.Origin, fmt.Sprint(int64(now)))
	return &Capsule{Format: Format, ID: id, Created: now, Hash: hash, Made: made, Body: body}, nil
}
