package provider

import (
	"strconv"

	"github.com/harness/harness/schema"
)

// History is one client's dialect of transcripts and headless streams.
type History interface {
	// Provider names the client.
	Provider() schema.Provider
	// Roots are the directories under which the client keeps transcripts. They need not exist.
	Roots(home string, env func(name string) string) []string
	// Recognises reports whether a record from a file's start is of this client's transcripts.
	Recognises(record string) bool
	// Companions are the files and directories, which need not exist yet, that
	// hold the rest of a transcript's session: its subagents and side calls.
	Companions(transcript string) []string
	// Locate finds a session's transcript under the roots. It is empty if there is none.
	Locate(roots []string, session string) string
	// Transcript starts reading the transcript at an absolute path, from its first record.
	Transcript(path string) Records
	// Stream starts reading the output of one headless process that runs in dir.
	Stream(dir string) Stream
}

// Records translates the records of one transcript or stream, in order.
type Records interface {
	// Read appends what one record tells. The record is a JSON object within
	// the limits. A report without a Key is known by its place in the input.
	// An error concerns this record alone, and may come with reports.
	Read(reports []Report, record string) ([]Report, error)
}

// Stream is the Records of a headless process.
type Stream interface {
	Records
	// State is what the records so far say about the process.
	State() StreamState
}

// StreamState is how far a headless process has got.
type StreamState struct {
	// Initialised says that the client came up.
	Initialised bool
	// Session is the first session id announced. OtherSession is a later one that disagrees.
	Session, OtherSession string
	Model                 string
	// Billing is empty while there is no evidence.
	Billing schema.Billing
	// Results counts the turns that have ended, well or badly. The fields below describe the last.
	Results int
	Answer  string
	Failed  bool
	// Failure is the client's message.
	Failure string
	// Exhausted says that the failure is recognised as a spent quota.
	Exhausted bool
}

// Announce notes a session id that the stream gave.
func (s *StreamState) Announce(session string) {
	switch {
	case s.Session == "":
		s.Session = session
	case session != "" && session != s.Session:
		s.OtherSession = session
	}
}

// Succeed notes a turn that ended with an answer.
func (s *StreamState) Succeed(answer string) {
	s.Results++
	s.Answer, s.Failed, s.Failure, s.Exhausted = answer, false, "", false
}

// Fail notes a turn that ended in an error.
func (s *StreamState) Fail(message string, exhausted bool) {
	s.Results++
	s.Answer, s.Failed, s.Failure, s.Exhausted = "", true, message, exhausted
}

// WithUsage makes r the report of one request. Its key covers the counts, so
// that a repeat is dropped and a later, larger count is not.
func (r Report) WithUsage(model string, usage schema.Usage) Report {
	r.Kind, r.Facts.Model, r.Facts.Usage = schema.UsageRequest, model, &usage
	r.Key = "usage/" + usage.Request + "/" + usage.Service + countsKey(usage.Tokens)
	return r
}

func countsKey(t schema.Tokens) string {
	key := make([]byte, 0, 48)
	for _, count := range [...]int64{t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWriteHour, t.Reasoning, t.Searches} {
		key = strconv.AppendInt(append(key, '/'), count, 36)
	}
	return string(key)
}

// WithTotals makes r the report of a client's own sums.
func (r Report) WithTotals(totals ...schema.Total) Report {
	r.Kind, r.Facts.Totals, r.Key = schema.UsageTotal, totals, "total"
	for _, total := range totals {
		r.Key += "/" + total.Model + "/" + total.Part + countsKey(total.Tokens)
		if total.Before != nil {
			r.Key += countsKey(*total.Before)
		}
	}
	return r
}
