package api

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/decide"
	"github.com/harness/harness/ingest/redact"
	"github.com/harness/harness/projections/memory"
	"github.com/harness/harness/schema"
)

// maxLessonChars keeps one lesson within the budget of a session's start.
const maxLessonChars = 900

// ListedLesson is a lesson as it stands in the caller's worktree.
type ListedLesson struct {
	memory.Lesson
	// BrokenRef is the ref for which it is withheld here.
	BrokenRef string `json:"broken_ref,omitempty"`
}

// LessonList is the lessons that bear on a project, the best first.
type LessonList struct {
	// Enabled says whether sessions are shown them.
	Enabled bool           `json:"enabled"`
	Lessons []ListedLesson `json:"lessons"`
}

func (r *Reading) lessonsFor(who *requester) LessonList {
	settings := &r.policyOver(who).Intelligence.Lessons
	all := memory.Lessons(r.Views, memory.Viewer{Origin: r.Origin, Project: who.workspace.Project, Now: r.Now}, settings)
	memory.Rank(all, settings, "", "")
	list := LessonList{Enabled: settings.Enabled, Lessons: []ListedLesson{}}
	for _, lesson := range all {
		// What waits for approval must not reach an agent through this list either.
		if !who.agent || lesson.State != memory.Quarantined {
			list.Lessons = append(list.Lessons, ListedLesson{lesson, ingest.BrokenRef(who.workspace.Root, lesson.Refs)})
		}
	}
	return list
}

// Lessons lists the lessons of the caller's project, with the global and core ones.
var Lessons = Query("lessons", func(ctx context.Context, r *Reading, asked Asked) (LessonList, error) {
	return r.lessonsFor(new(r.requester(ctx, asked))), nil
})

// LessonRequest is a lesson written by hand.
type LessonRequest struct {
	Asked
	schema.MemoryBody
	Gate            string `json:"gate,omitempty"`
	Global, Pinned  bool
	Starts, Expires schema.Time
}

// AddLesson adds an active lesson. The same instruction again replaces the first.
var AddLesson = Action("lessons/add", func(ctx context.Context, call *Call, request LessonRequest) (ListedLesson, error) {
	if err := request.check(call); err != nil {
		return ListedLesson{}, err
	}
	return changeLesson(ctx, call, request.Asked, func(r *Reading, who *requester) (*schema.Event, error) {
		facts := schema.Memory{
			Plane: schema.PlaneProject, Pinned: request.Pinned, Starts: request.Starts, Expires: request.Expires, Untrusted: who.session.ReadOutside,
			Lesson: &schema.Lesson{Key: schema.ID("instruction", strings.ToLower(request.Text)), Gate: request.Gate},
		}
		if request.Global {
			facts.Plane = schema.PlanePersonal
		}
		switch broken := ingest.BrokenRef(who.workspace.Root, request.Refs); {
		case who.agent && (who.session.Persist != "" || !r.policyOver(who).Memory.Persist):
			return nil, errors.New("nothing was written: this session's memory is read-only")
		case who.agent && (request.Global || request.Pinned):
			return nil, errors.New("nothing was written: only the operator adds global or pinned lessons")
		case !request.Global && who.workspace.Project == "":
			return nil, errors.New("nothing was written: this is no project; use --global")
		case !request.Global && broken != "":
			return nil, fmt.Errorf("nothing was written: the ref %q is not in this worktree; give PATH or PATH:SYMBOL from its root", broken)
		}
		e := memory.Add(who.workspace.Project, rand.Text(), facts, request.MemoryBody)
		known, ok := memory.Get(r.Views, memory.Viewer{Origin: r.Origin, Now: r.Now}, e.Facts.Memory.ID)
		if ok && who.agent && known.Author == memory.ByOperator {
			return nil, fmt.Errorf("nothing was written: the operator has already ruled on this lesson (%s, %s)", known.ID, known.State)
		}
		return who.attribute(e), nil
	})
})

func (request *LessonRequest) check(call *Call) error {
	request.Text = strings.Join(strings.Fields(request.Text), " ")
	for i, token := range request.Tokens {
		request.Tokens[i] = strings.ToLower(strings.TrimSpace(token))
	}
	for i, ref := range request.Refs {
		request.Refs[i] = path.Clean(ref)
	}
	rails := []string{schema.RailPlan, schema.RailEmptyDiff, schema.RailShip, memory.GateStagnation}
	gates := slices.Concat(decide.GateNames(), decide.CheckNames(), rails)
	whole := strings.Join(append([]string{request.Text, request.Avoid, request.Prefer, request.Check}, request.Tokens...), " ")
	switch {
	case request.Text == "":
		return Usagef("a lesson needs an instruction")
	case utf8.RuneCountInString(whole) > maxLessonChars:
		return Usagef("a lesson has at most %d characters in all", maxLessonChars)
	case len(request.Tokens) > memory.MaxTokens:
		return Usagef("a lesson has at most %d tokens", memory.MaxTokens)
	case request.Gate != "" && !slices.Contains(gates, request.Gate):
		return Usagef("there is no gate called %q: use %s", request.Gate, strings.Join(gates, ", "))
	case request.Expires != 0 && request.Expires <= max(request.Starts, call.Pipeline.Now()):
		return Usagef("the lesson would expire before it could be shown")
	case call.Pipeline.Secrets().Mask(whole, redact.Shaped, nil) != whole:
		return errors.New("nothing was written: the lesson holds what looks like a secret")
	}
	return nil
}

// PromoteLesson copies one of the project's lessons, named by the start of its id, to the global tier.
var PromoteLesson = Action("lessons/promote", func(ctx context.Context, call *Call, id string) (ListedLesson, error) {
	return changeLesson(ctx, call, Asked{}, func(r *Reading, who *requester) (*schema.Event, error) {
		named := slices.DeleteFunc(r.lessonsFor(who).Lessons, func(l ListedLesson) bool { return id == "" || !strings.HasPrefix(l.ID, id) })
		switch {
		case len(named) == 0:
			return nil, fmt.Errorf("no lesson has the id %q: see `harness lessons list`", id)
		case len(named) > 1:
			return nil, fmt.Errorf("%d lessons have an id that begins %q: give more of it", len(named), id)
		case named[0].Tier != memory.TierProject:
			return nil, fmt.Errorf("%s is a %s lesson, and so already applies to every project", named[0].ID, named[0].Tier)
		case named[0].Text == "":
			return nil, fmt.Errorf("the text of %s cannot be read on this machine", named[0].ID)
		}
		from := named[0].Entry
		lesson := *from.Lesson
		lesson.Promoted = true
		facts := schema.Memory{
			Plane: schema.PlanePersonal, Lesson: &lesson, Pinned: from.Pinned,
			Starts: from.Starts, Expires: from.Expires, Evidence: []schema.Ref{from.Source},
		}
		return memory.Add("", rand.Text(), facts, from.MemoryBody), nil
	})
})

// changeLesson logs the event that write makes, and returns its lesson.
func changeLesson(
	ctx context.Context, call *Call, asked Asked, write func(*Reading, *requester) (*schema.Event, error),
) (lesson ListedLesson, err error) {
	var who requester
	var e *schema.Event
	if err = call.Read(ctx, func(r *Reading) error {
		who = r.requester(ctx, asked)
		e, err = write(r, &who)
		return err
	}); err != nil {
		return lesson, err
	}
	workspace := who.workspace
	if e.Facts.Personal() {
		workspace = nil
	}
	if _, err = call.Pipeline.Append(ctx, workspace, e, nil); err != nil {
		return lesson, err
	}
	err = call.Read(ctx, func(r *Reading) error {
		entry, _ := memory.Get(r.Views, memory.Viewer{Origin: r.Origin, Now: r.Now}, e.Facts.Memory.ID)
		lesson.Lesson = memory.Appraise(entry, r.Now, &r.policyOver(&who).Intelligence.Lessons)
		return nil
	})
	return lesson, err
}
