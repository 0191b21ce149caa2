package history_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/schema"
)

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	h := newHome(t)
	clean := string(must(os.ReadFile(must(filepath.Glob("testdata/codex/fork/transcripts/sessions/*/*/*/*"))[0])))
	if added := h.importing(h.put("clean.jsonl", clean)).Added; added == 0 {
		t.Fatal("the clean file added nothing")
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write([]byte(clean)))
	check(zipper.Close())
	for name, text := range map[string]string{
		"bom.jsonl":       "\ufeff" + clean,
		"crlf.jsonl":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank.jsonl":     "\n \n" + strings.ReplaceAll(clean, "\n", " \n\n\t"),
		"unended.jsonl":   strings.TrimSpace(clean),
		"hole.jsonl":      strings.Replace(clean, "\n", "\n\x00\x00\x00", 3),
		"little.jsonl":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"big.jsonl":       must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"packed.jsonl.gz": zipped.String(),
		"small.jsonl.zst": string(must(zstd.NewWriter(nil)).EncodeAll([]byte(clean), nil)),
		"renamed.txt":     clean,
	} {
		if result := h.importing(h.put(name, text)); result.Read != 1 || result.Added != 0 || len(result.Problems) > 0 {
			t.Errorf("%s differs from the clean file: %+v", name, result)
		}
	}
}

func TestBadLinesAreNamedAndStopNothing(t *testing.T) {
	h := newHome(t)
	path := h.put("s.jsonl", "not json\n"+answer("a", 1)+"\n[1]\n"+strings.Repeat("[", 300)+"\n"+
		strings.Replace(answer("b", 2), `:2}`, `:-2}`, 1)+strings.Repeat("x", schema.MaxInputBytes+10)+"\n"+
		`{"type":"from-the-future","sessionId":"s"}`+"\n"+strings.Replace(answer("c", 4), `[]`, `"`+strings.Repeat("caf\xe9 ", 1<<18)+`"`, 1))
	h.put("broken.jsonl.gz", "not compressed")
	h.put("notes.json", `{"just":"notes"}`)
	result := h.importing(h.dir)
	var got []string
	for _, problem := range result.Problems {
		got = append(got, fmt.Sprintf("%s:%d: %.24s", filepath.Base(problem.File), problem.Line, problem.Cause))
	}
	want := `broken.jsonl.gz:0: gzip: invalid header
s.jsonl:1: it is not JSON: invalid 
s.jsonl:4: it is not a JSON object
s.jsonl:5: it is nested past the li
s.jsonl:6: output_tokens is not a c
s.jsonl:7: it is longer than the li`
	if strings.Join(got, "\n") != want || result.BadLines != 5 || result.Failed != 1 || result.Skipped != 1 {
		t.Errorf("got %+v with\n%s\nwant\n%s", result, strings.Join(got, "\n"), want)
	}
	h.wantOutput("beside bad lines", 5)
	rejected := h.events(schema.InputRejected)
	if len(rejected) != 5 || rejected[4].Text.File != path || rejected[4].Facts.Rejection.Limit != schema.LimitInput || len(h.events(schema.ClientUnknown)) != 1 {
		t.Errorf("the log has %d rejections, and %d unknown records", len(rejected), len(h.events(schema.ClientUnknown)))
	}
}

func TestOnlyTheStartOfARecordIsHalfWritten(t *testing.T) {
	h := newHome(t)
	for last, bad := range map[string]int64{`{"a":"b`: 0, `{"a":tr`: 0, `{"a":1,`: 0, "{}\r]]": 1, `{"a":oops,"b":1}`: 1} {
		if result := h.importing(h.put("s.jsonl", answer("a", 1)+last)); result.BadLines != bad || len(result.Problems) != 1 {
			t.Errorf("ending in %q: %+v, want %d bad lines", last, result, bad)
		}
	}
}

func TestRubbishCannotFloodTheLog(t *testing.T) {
	h := newHome(t)
	result := h.importing(h.put("s.jsonl", answer("a", 1)+strings.Repeat("rubbish\n", 5000)+answer("b", 2)))
	if logged := len(h.events(schema.InputRejected)); result.BadLines != 5000 || logged != 100 {
		t.Errorf("%d lines were counted and %d logged, want 5000 and 100", result.BadLines, logged)
	}
	h.wantOutput("after rubbish", 3)
}

// versions are what one file holds over time, with the output that has been seen by then.
var versions = []struct {
	when, text string
	output     int64
}{
	{"at first", answer("a", 1), 1},
	{"with half a line", answer("a", 1) + answer("b", 2)[:60], 1},
	{"with a line that lacks only its end", answer("a", 1) + strings.TrimSpace(answer("b", 2)), 3},
	{"with a larger count", answer("a", 1) + answer("b", 2) + answer("b", 6), 7},
	{"rewritten at the same length", answer("a", 1) + answer("b", 2) + answer("c", 8), 15},
	{"truncated", answer("d", 16), 31},
	{"emptied", "", 31},
	{"begun again, and longer", answer("e", 32) + answer("a", 1) + answer("b", 2) + answer("c", 8), 63},
}

func TestImportFollowsAFileThroughItsChanges(t *testing.T) {
	h := newHome(t)
	for _, version := range versions {
		h.importing(h.put("s.jsonl", version.text))
		h.wantOutput(version.when, version.output)
		head := h.Log().Head().Seq
		if result := h.importing(h.dir); result.Read != 0 || h.Log().Head().Seq != head {
			t.Errorf("%s, a second import did something: %+v", version.when, result)
		}
	}
	if requests, rejected := len(h.events(schema.UsageRequest)), len(h.events(schema.InputRejected)); requests != 6 || rejected != 0 {
		t.Errorf("the log has %d requests and %d rejections, want 6 and none", requests, rejected)
	}
}

func TestTheFollowerFollowsAFileThroughItsChanges(t *testing.T) {
	h := newHome(t)
	h.follower.Follow(schema.Claude, filepath.Join(h.dir, "s.jsonl"))
	h.wantOutput("before the file exists", 0)
	for _, version := range versions {
		h.put("s.jsonl", version.text)
		h.wantOutput(version.when, version.output)
	}
	h.put("s/subagents/workflows/w/agent-a.jsonl", answer("f", 64))
	h.wantOutput("with a subagent", 127)
	h.put("s.jsonl", versions[len(versions)-1].text+"\n{broken\n")
	h.spent()
	if rejected := h.events(schema.InputRejected); len(rejected) != 1 || rejected[0].Facts.Rejection.Line != 6 {
		t.Errorf("want line 6 alone rejected, got %d rejections", len(rejected))
	}
}

func TestTheFollowerFollowsAFileHoweverItWasSaved(t *testing.T) {
	for name, saved := range map[string]encoding.Encoding{
		"bom": unicode.UTF8BOM, "utf-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.follower.Follow(schema.Claude, filepath.Join(h.dir, "s.jsonl"))
			for _, version := range versions {
				h.put("s.jsonl", must(saved.NewEncoder().String(version.text)))
				h.wantOutput(version.when, version.output)
			}
			if rejected := h.events(schema.InputRejected); len(rejected) > 0 {
				t.Errorf("a line was rejected: %s", rejected[0].Text.Message)
			}
		})
	}
}

func TestAHookReadsAlikeHoweverItWasEncoded(t *testing.T) {
	h := newHome(t)
	encodings := []encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	for i, saved := range encodings {
		payload := fmt.Appendf(nil, `{"hook_event_name":"UserPromptSubmit","session_id":"%d","cwd":%q,"prompt":"café"}`, i, h.dir)
		h.hook(schema.Claude, must(saved.NewEncoder().Bytes(payload)))
	}
	prompts := h.events(schema.PromptSubmit)
	if len(prompts) != len(encodings) || slices.ContainsFunc(prompts, func(e *schema.Event) bool { return e.Text.Prompt != "café" }) {
		t.Errorf("the log has %d prompts: %+v", len(prompts), prompts)
	}
}

func TestACursorOfFormatOneIsHonoured(t *testing.T) {
	h := newHome(t)
	path := h.put("s.jsonl", answer("a", 1)+answer("b", 2)+answer("c", 4))
	// The first release stored this cursor for the first two lines.
	stored := provider.Report{Kind: schema.ImportProgress, Provider: schema.Claude}
	stored.Facts.Progress = &schema.Progress{File: schema.ID("transcript", path), Size: 324, Records: 2, Checksum: 1642338738}
	must(h.Record(t.Context(), schema.SourceTranscript, []provider.Report{stored}))
	h.importing(path)
	h.wantOutput("after the cursor", 4)
}

func TestTheFollowerReadsOnceMoreAsItEnds(t *testing.T) {
	h := newHome(t)
	ctx, stop := context.WithCancel(t.Context())
	follower, ended := history.NewFollower(h), make(chan struct{})
	go func() {
		defer close(ended)
		follower.Run(ctx)
	}()
	changed := h.Log().Changed()
	follower.Follow(schema.Claude, h.put("s.jsonl", answer("a", 1)))
	<-changed
	h.put("s.jsonl", answer("a", 1)+answer("b", 2))
	stop()
	<-ended
	h.wantOutput("after the follower has ended", 3)
}

// failing is a store that takes only so many batches.
type failing struct {
	history.Store
	batches atomic.Int64
}

var errFull = errors.New("the disk is full")

func (f *failing) Record(ctx context.Context, source schema.Source, reports []provider.Report) (int, error) {
	if f.batches.Add(-1) < 0 {
		return 0, errFull
	}
	return f.Store.Record(ctx, source, reports)
}

func TestAnInterruptedImportIsFinishedByTheNext(t *testing.T) {
	h := newHome(t)
	const files, requests = 12, 250
	for file := range files {
		var text strings.Builder
		for request := range requests {
			text.WriteString(answer(fmt.Sprint(file, request), 1))
		}
		h.put(fmt.Sprintf("%d.jsonl", file), text.String())
	}
	store := &failing{Store: h}
	store.batches.Store(3)
	if _, err := history.Import(t.Context(), store, h.Log().Origin(), history.Request{Paths: []string{h.dir}}, func(history.Progress) {}); !errors.Is(err, errFull) {
		t.Fatalf("the import ended with %v", err)
	}
	var last history.Progress
	result := must(history.Import(t.Context(), h, h.Log().Origin(), history.Request{Paths: []string{h.dir}}, func(p history.Progress) { last = p }))
	if result.Unchanged == 0 || result.Read == 0 || last.Done != last.Total {
		t.Errorf("the second import should skip some files and finish the rest: %+v, %+v", result, last)
	}
	if logged := len(h.events(schema.UsageRequest)); logged != files*requests {
		t.Errorf("the log has %d requests, want %d", logged, files*requests)
	}
}

func TestTheFollowerTriesAgainWhatCouldNotBeLogged(t *testing.T) {
	h := newHome(t)
	store := &failing{Store: h}
	h.follower = history.NewFollower(store)
	h.follower.Follow(schema.Claude, h.put("s.jsonl", answer("a", 1)))
	h.wantOutput("while nothing can be logged", 0)
	store.batches.Store(1)
	h.wantOutput("afterwards", 1)
}

func TestLinksAreFollowedAndLoopsEnd(t *testing.T) {
	h := newHome(t)
	h.put("elsewhere/s.jsonl", answer("a", 1))
	root := filepath.Dir(h.put("projects/t.jsonl", answer("b", 2)))
	if os.Symlink(filepath.Join(h.dir, "elsewhere"), filepath.Join(root, "moved")) != nil {
		t.Skip("links cannot be made here")
	}
	check(os.Symlink(root, filepath.Join(root, "loop")))
	if result := h.importing(root); len(result.Problems) > 0 {
		t.Errorf("problems: %+v", result.Problems)
	}
	h.wantOutput("through links", 3)
}
