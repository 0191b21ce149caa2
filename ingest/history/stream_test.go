package history_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/schema"
)

func readStream(name schema.Provider, input io.Reader, each func([]provider.Report)) provider.StreamState {
	stream := registry.Find(name).Stream("/work")
	check(jsonl.ReadStream(input, name, stream, func(reports []provider.Report) error {
		each(reports)
		return nil
	}))
	return stream.State()
}

func TestStreamsTellHowTheyEnded(t *testing.T) {
	const claudeInit = `{"type":"system","subtype":"init","session_id":"s","model":"m","apiKeySource":"none"}` + "\n"
	up := provider.StreamState{Initialised: true, Session: "s"}
	with := func(change func(*provider.StreamState)) provider.StreamState {
		state := up
		change(&state)
		return state
	}
	for _, c := range []struct {
		name  schema.Provider
		lines string
		want  provider.StreamState
	}{
		{schema.Claude, "Error: not logged in\n", provider.StreamState{}},
		{schema.Claude, claudeInit + `{"type":"result","subtype":"success","session_id":"t","result":"Done."}`,
			with(func(s *provider.StreamState) { s.Model, s.OtherSession = "m", "t"; s.Succeed("Done.") })},
		{schema.Claude, claudeInit + `{"type":"result","subtype":"success","is_error":true,"result":"API Error: 400"}`,
			with(func(s *provider.StreamState) { s.Model = "m"; s.Fail("API Error: 400", false) })},
		{schema.Claude, claudeInit + `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","rateLimitType":"five_hour"}}` + "\n" +
			`{"type":"result","subtype":"success","is_error":true,"result":"Limit reached"}`,
			with(func(s *provider.StreamState) {
				s.Model, s.Billing = "m", schema.BillingSubscription
				s.Fail("Limit reached", true)
			})},
		{schema.Codex, `{"type":"thread.started","thread_id":"s"}` + "\n" + `{"type":"error","message":"Reconnecting"}`, up},
		{schema.Codex, `{"type":"thread.started","thread_id":"s"}` + "\n" + `{"type":"turn.failed","error":{"message":"You’ve hit your usage limit."}}`,
			with(func(s *provider.StreamState) { s.Fail("You’ve hit your usage limit.", true) })},
		{schema.Gemini, `{"type":"init","session_id":"s"}
			{"type":"message","role":"assistant","content":"Looking."}
			{"type":"tool_use","tool_name":"glob","tool_id":"1"}
			{"type":"message","role":"assistant","content":"Fou"}
			{"type":"message","role":"assistant","content":"nd."}
			{"type":"result","status":"success"}`, with(func(s *provider.StreamState) { s.Succeed("Found.") })},
		{schema.Cursor, `{"type":"system","subtype":"init","session_id":"s"}` + "\n" + `{"type":"result","is_error":true,"result":"No."}`,
			with(func(s *provider.StreamState) { s.Fail("No.", false) })},
	} {
		if got := readStream(c.name, strings.NewReader(c.lines), func([]provider.Report) {}); got != c.want {
			t.Errorf("%s\n got %+v\nwant %+v", c.lines, got, c.want)
		}
	}
}

func TestAStreamIsReportedWithoutWaitingForMore(t *testing.T) {
	input, client := io.Pipe()
	heard := make(chan schema.Kind)
	go func() {
		defer close(heard)
		readStream(schema.Codex, input, func(reports []provider.Report) { heard <- reports[0].Kind })
	}()
	must(io.WriteString(client, `{"type":"thread.started","thread_id":"s"}`+"\n\n"+`{"type":"turn.comp`))
	first := <-heard
	check(client.Close())
	if second := <-heard; first != schema.SessionStart || second != schema.InputRejected {
		t.Errorf("heard %s and %s", first, second)
	}
}

func TestTheLocatorFindsASubagentsTranscriptToo(t *testing.T) {
	locator := history.NewLocator(registry.Find(schema.Codex), "", func(string) string { return "testdata/codex/subagent/transcripts" })
	var found []string
	stream := must(os.ReadFile("testdata/codex/subagent/stream-1-first.jsonl"))
	readStream(schema.Codex, strings.NewReader(string(stream)), func(reports []provider.Report) { found = locator.Transcripts(reports) })
	if want := must(filepath.Glob("testdata/codex/subagent/transcripts/sessions/*/*/*/*")); fmt.Sprint(found) != fmt.Sprint(want) {
		t.Errorf("found %v, want %v", found, want)
	}
}
