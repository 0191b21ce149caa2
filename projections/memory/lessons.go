package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/trust"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/policy"
)

// Tier says how far a lesson reaches.
type Tier string

// The tiers, the nearest first.
const (
	TierProject Tier = "project"
	TierGlobal  Tier = "global"
	TierCore    Tier = "core"
)

// The states that only lessons have.
const (
	// Candidate has been seen in too few sessions to be shown anywhere but after its own gate fails.
	Candidate State = "candidate"
	// Dropped has not recurred for so long that it is no longer listed.
	Dropped State = "dropped"
)

// GateStagnation is the gate of the lessons about being stuck, whatever on.
const GateStagnation = "stagnation"

// Confidences are in parts per million.
const (
	learnedConfidence  = 550_000
	recurrenceGain     = 80_000
	promotedConfidence = 700_000
	writtenConfidence  = 800_000
	fadedConfidence    = 50_000

	learnedPriority = 70
	writtenPriority = 80

	quarantineAfter = 90 * day
	dropAfter       = 180 * day
)

// Lesson is an entry with what its record makes of it.
type Lesson struct {
	Entry
	Tier       Tier       `json:"tier"`
	Confidence policy.PPM `json:"confidence"`
	Priority   int        `json:"priority"`
	// decay is in parts per billion.
	decay int64
}

// Lessons returns the lessons of all tiers that have been neither retired nor dropped. Of those with
// one key, it gives the nearest that is in force.
//
// Gardening happens here, from each lesson's record and the viewer's time, so that it needs no
// session to end cleanly and gives the same result on every machine.
func Lessons(r projections.Reader, v Viewer, settings *policy.Lessons) []Lesson {
	var all []Lesson
	byKey := map[string]int{}
	enter := func(lesson Lesson) {
		switch i, known := byKey[lesson.Lesson.Key]; {
		case !known:
			byKey[lesson.Lesson.Key], all = len(all), append(all, lesson)
		case lesson.State == Active && all[i].State != Active:
			all[i] = lesson
		}
	}
	for _, on := range v.shelves(r) {
		for _, id := range lessons.Scan(r, projections.Key(on, "")) {
			entry, _ := Get(r, v, id)
			if entry.Lesson == nil {
				continue
			}
			if lesson := Appraise(entry, v.Now, settings); !slices.Contains([]State{Forgotten, Superseded, Expired, Dropped}, lesson.State) {
				enter(lesson)
			}
		}
	}
	for _, lesson := range coreLessons() {
		parts, _ := entries.Get(r, lesson.ID)
		for _, p := range parts {
			if trust.Author(r, v.Origin, p.Origin) {
				lesson.Use.merge(p.Use)
			}
		}
		enter(lesson)
	}
	return all
}

// LearnedFrom lists the lessons that quote a session's failure, and their promoted copies.
// Of each entry it gives what erasing takes: the id, the project and the scopes.
func LearnedFrom(r projections.Reader, session string) []Entry {
	var learned []part
	for _, parts := range entries.Scan(r, "") {
		for _, p := range parts {
			if p.Added != nil && p.Added.Facts.Lesson != nil && p.Added.Facts.Lesson.Fingerprint != "" {
				learned = append(learned, p)
			}
		}
	}
	var sources []schema.Ref
	for _, p := range learned {
		if p.Added.Session == session && !p.Added.Facts.Lesson.Promoted {
			sources = append(sources, p.Added.Source)
		}
	}
	quotes := func(ref schema.Ref) bool { return slices.Contains(sources, ref) }
	var found []Entry
	for _, p := range learned {
		if quotes(p.Added.Source) || slices.ContainsFunc(p.Added.Facts.Evidence, quotes) {
			found = append(found, Entry{Memory: p.Added.Facts, Project: p.Added.Project, Scopes: p.Scopes})
		}
	}
	return found
}

// Appraise works out the standing of an entry that is a lesson.
func Appraise(entry Entry, now schema.Time, settings *policy.Lessons) Lesson {
	lesson := Lesson{Entry: entry, Tier: TierProject, Confidence: writtenConfidence, Priority: writtenPriority}
	if entry.Plane == schema.PlanePersonal {
		lesson.Tier = TierGlobal
	}
	idle := now.Sub(max(entry.Added, entry.Use.Recurred))
	lesson.decay = decay(settings.DecayLambdaPPM, idle)
	sessions := len(entry.Use.Sessions)
	established := sessions >= settings.PromoteHitCount

	if entry.Lesson.Fingerprint != "" {
		lesson.Priority = learnedPriority
		lesson.Confidence = min(learnedConfidence+recurrenceGain*policy.PPM(max(sessions-1, 0)), policy.Million)
		if established && settings.GardenOnSessionEnd || entry.Lesson.Promoted || entry.Pinned {
			lesson.Confidence = max(lesson.Confidence, promotedConfidence)
		} else if lesson.State == Active {
			lesson.State = Candidate
		}
	}
	switch {
	case entry.Pinned || established || !settings.GardenOnSessionEnd:
	case idle >= dropAfter, lesson.State == Candidate && sessions <= 1 && int64(lesson.Confidence)*lesson.decay/billion < fadedConfidence:
		lesson.State = Dropped
	case lesson.State == Active && idle >= quarantineAfter:
		lesson.State = Quarantined
	}
	return lesson
}

const billion = 1_000_000_000

// decay is exp(−lambda × hours) in parts per billion, in integers so that every machine agrees.
func decay(lambda policy.PPM, idle time.Duration) int64 {
	const ln2, terms = 693_147_181, 12
	exponent := min(int64(lambda), 100*policy.Million) * int64(max(idle, 0)/time.Minute) / 60
	if exponent > 40*policy.Million {
		return 0
	}
	exponent *= billion / policy.Million
	rest, sum, term := exponent%ln2, int64(billion), int64(billion)
	for n := int64(1); n <= terms; n++ {
		term = -term * rest / billion / n
		sum += term
	}
	return sum >> (exponent / ln2)
}

// Rank orders lessons for a failure of a gate; both are empty at session start. Pinned ones come first.
func Rank(all []Lesson, settings *policy.Lessons, gate, failure string) {
	failure = strings.ToLower(failure)
	ranks := make(map[string]int64, len(all))
	for i := range all {
		ranks[all[i].ID] = all[i].rank(settings, gate, failure)
	}
	slices.SortFunc(all, func(a, b Lesson) int {
		if a.Pinned != b.Pinned {
			if a.Pinned {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(ranks[b.ID], ranks[a.ID]), cmp.Compare(b.Added, a.Added), cmp.Compare(a.ID, b.ID))
	})
}

func (l *Lesson) rank(settings *policy.Lessons, gate, failure string) int64 {
	relevance := 250_000 + int64(l.Priority)*policy.Million/200
	if gate != "" && l.Lesson.Gate == gate {
		relevance += 1_200_000
	}
	if l.Mentioned(gate) > 0 {
		relevance += 350_000
	}
	relevance += 200_000 * int64(l.Mentioned(failure))
	rank := relevance * int64(l.Confidence) / policy.Million * l.decay / policy.Million
	if l.Tier == TierProject {
		rank = rank * min(int64(settings.ProjectBoostPPM), 100*policy.Million) / policy.Million
	}
	return rank
}

// MaxTokens bounds a lesson's trigger tokens.
const MaxTokens = 16

// Mentioned counts the lesson's tokens that occur in a lower-case text.
func (l *Lesson) Mentioned(text string) int {
	count := 0
	for _, token := range l.Tokens[:min(len(l.Tokens), MaxTokens)] {
		if token != "" && strings.Contains(text, token) {
			count++
		}
	}
	return count
}

// Line is the lesson as an agent is shown it.
func (l *Lesson) Line() string {
	line := "- " + l.Text
	for _, field := range [][2]string{{"Avoid", l.Avoid}, {"Prefer", l.Prefer}, {"Before retrying", l.Check}} {
		if field[1] != "" {
			line += " " + field[0] + ": " + field[1]
		}
	}
	return strings.Join(strings.Fields(line), " ")
}

func coreLessons() []Lesson {
	core := func(gate string, priority int, text string) Lesson {
		id := "core-" + gate
		return Lesson{Tier: TierCore, Confidence: policy.Million, Priority: priority, decay: billion, Entry: Entry{
			Memory:     schema.Memory{ID: id, Type: schema.MemoryLesson, Lesson: &schema.Lesson{Key: id, Gate: gate}},
			MemoryBody: schema.MemoryBody{Text: text}, State: Active, Author: ByHarness,
		}}
	}
	return []Lesson{
		core(schema.GateTest, 100, "Make a failing test pass by mending the code; never skip, delete or weaken it."),
		core(GateStagnation, 95, "When the same failure comes back, find its cause before you edit again."),
		core(schema.GateLint, 90, "Mend what the linter reports rather than silencing the rule."),
		core(schema.RailShip, 90, "Claim that work is ready only after checking it as it now stands."),
		core(schema.RailEmptyDiff, 85, "If nothing needed changing, say so instead of claiming a delivery."),
		core(schema.CheckComments, 80, "Let names say what code does, and keep comments for what it cannot show."),
	}
}
