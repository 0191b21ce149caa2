package run

import (
	"cmp"
	"fmt"

	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

// mismatch finds session ids that disagree, with one another or with the one that was asked for.
func (s *session) mismatch(state provider.StreamState) *Verdict {
	wanted, got := cmp.Or(s.turn.Resume, s.turn.NewSession, state.Session), state.Session
	if got == wanted {
		got = state.OtherSession
	}
	if got == "" {
		return nil
	}
	reason := fmt.Sprintf("it named session %s where %s was expected", got, wanted)
	return &Verdict{Outcome: schema.ProtocolError, Cause: "session", Reason: reason}
}

// verdict judges a run whose tree has ended. A failure in the stream counts for more than the exit code.
func (s *session) verdict() Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, exit := s.state, s.child.exit
	exited := fmt.Sprintf("it exited with code %d", exit)
	switch {
	case s.stopped != nil:
		return *s.stopped
	case state.Exhausted:
		return Verdict{schema.Exhausted, schema.CauseQuota, "its quota is spent", state.Failure}
	case !state.Initialised && (exit != 0 || state.Failed):
		return Verdict{schema.InitFailed, "exit", exited + " before it came up", cmp.Or(state.Failure, s.stderr.String())}
	case state.Failed:
		return Verdict{schema.Failed, "error", "it reported a failure", state.Failure}
	case exit != 0:
		return Verdict{schema.Failed, "exit", exited, s.stderr.String()}
	case !state.Initialised || state.Session == "":
		return Verdict{schema.ProtocolError, "no-start", exited + " without announcing a session", s.stderr.String()}
	case state.Results <= s.resultsAtLastPrompt:
		return Verdict{schema.ProtocolError, "no-result", exited + " without a final result", s.stderr.String()}
	}
	return Verdict{Outcome: schema.Succeeded}
}

func (s *session) ending() Ending {
	ending := Ending{Poll: s.poll(), Verdict: s.verdict(), Exit: &s.child.exit}
	s.credential.mask(&ending.Detail)
	// The setting counts only where there is no evidence.
	if ending.Billing == "" && s.credential.auth == authSubscription {
		ending.Billing = schema.BillingSubscription
	}
	return ending
}
