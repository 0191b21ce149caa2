package history_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/provider"
	"github.com/harness/harness/ingest/provider/adapterkit/jsonl"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/projections"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// home is a real pipeline, and a directory for transcripts.
type home struct {
	*ingest.Pipeline
	t        *testing.T
	dir      string
	follower *history.Follower
}

func newHome(t *testing.T) *home {
	t.Helper()
	t.Parallel()
	pipeline := must(ingest.Open(t.Context(), wire.Home(t.TempDir()), time.Now))
	t.Cleanup(func() { check(pipeline.Close()) })
	return &home{pipeline, t, t.TempDir(), history.NewFollower(pipeline)}
}

// put writes a file, with a time that no earlier version had.
func (h *home) put(name, text string) string {
	path := filepath.Join(h.dir, name)
	modified := time.Now()
	if before, err := os.Stat(path); err == nil {
		modified = before.ModTime().Add(time.Second)
	}
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
	check(os.Chtimes(path, modified, modified))
	return path
}

func (h *home) importing(paths ...string) history.Result {
	return must(history.Import(h.t.Context(), h, h.Log().Origin(), history.Request{Paths: paths}, func(history.Progress) {}))
}

func (h *home) stream(name schema.Provider, data []byte) provider.StreamState {
	stream := registry.Find(name).Stream(h.dir)
	check(jsonl.ReadStream(bytes.NewReader(data), name, stream, func(reports []provider.Report) error {
		_, err := h.Record(h.t.Context(), schema.SourceStream, reports)
		return err
	}))
	return stream.State()
}

func (h *home) hook(name schema.Provider, payload []byte) {
	answer := h.Hook(h.t.Context(), &wire.HookRequest{Provider: string(name), Nonce: rand.Text(), Payload: payload, PayloadBytes: int64(len(payload))})
	h.follower.Follow(answer.Transcript.Provider, answer.Transcript.Path)
}

func (h *home) read(read func(projections.Reader)) {
	h.follower.CatchUp(h.t.Context())
	check(h.Read(h.t.Context(), func(views projections.Reader) error {
		read(views)
		return nil
	}))
}

func (h *home) spent() (sum spend.Sum) {
	h.read(func(views projections.Reader) {
		sum = spend.Summarise(views, prices.Builtin(), spend.Query{By: spend.ByModel}).Total
	})
	return sum
}

func (h *home) wantOutput(when string, want int64) {
	h.t.Helper()
	if got := h.spent().Output; got != want {
		h.t.Errorf("%s, the output is %d tokens, want %d", when, got, want)
	}
}

func (h *home) events(kind schema.Kind) (found []*schema.Event) {
	for e, err := range h.Log().Read(h.t.Context(), h.Log().Origin(), 1, h.Log().Head().Seq) {
		if check(err); e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// answer is a line of a Claude Code transcript.
func answer(id string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":"s","timestamp":"2026-03-02T12:00:00Z","requestId":"r",`+
		`"message":{"id":%q,"model":"m","content":[],"usage":{"output_tokens":%d}}}`+"\n", id, output)
}
