package presence

import (
	"slices"

	"github.com/harness/harness/projections"
	"github.com/harness/harness/schema"
)

const maxRequests = 16

// followRequests keeps what decides how a session's own requests to harness are treated.
func (rec *record) followRequests(e *schema.Event) {
	effect := e.Facts.Effect
	rec.ReadOutside = rec.ReadOutside || (effect != nil && effect.Outside)
	if e.Source != schema.SourceHook {
		return
	}
	starts := e.Kind == schema.SessionStart || e.Kind == schema.PromptSubmit
	switch {
	case e.Facts.Agent == nil && starts:
		rec.Persist, rec.Requests = e.Facts.Persist, nil
	case e.Kind == schema.Stop || cutsTurnShort(e):
		rec.Requests = nil
	case effect == nil:
	case e.Kind.BeforeAction() && e.Facts.Decision.Sent() != schema.Deny:
		rec.Requests = latest(append(rec.Requests, effect.Requests...), maxRequests)
	case e.Kind.AfterAction():
		for _, request := range effect.Requests {
			if i := slices.Index(rec.Requests, request); i >= 0 {
				rec.Requests = slices.Delete(rec.Requests, i, i+1)
			}
		}
	}
}

// Requesting lists an origin's live sessions whose hooks have announced this
// request to harness and not yet its result, the last heard first.
func Requesting(r projections.Reader, origin, request string, now schema.Time) []Session {
	return slices.DeleteFunc(Live(r, now), func(s Session) bool {
		rec, _ := records.Get(r, projections.Key(s.Origin, s.ID))
		return s.Origin != origin || !slices.Contains(rec.Requests, request)
	})
}
