//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/harness/harness/cmd/internal/dev/rig"
)

func TestTracesFollowARealSession(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, w *rig.World, client rig.Client) {
		var mu sync.Mutex
		var received strings.Builder
		collector := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Bearer dummy" {
				http.Error(reply, "who are you?", http.StatusUnauthorized)
			} else if _, err := io.Copy(&received, io.MultiReader(r.Body, strings.NewReader("\n"))); err != nil {
				t.Error(err)
			}
		}))
		t.Cleanup(collector.Close)
		stranger := w.Command("harness", "export", "otlp", "--endpoint", collector.URL)
		w.Env = append(w.Env, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20dummy")
		w.Setup()
		follower := w.Launch("harness", "export", "otlp", "--follow", "--since", "1h", "--endpoint", collector.URL)

		first := w.Run(client, "Find the marzipan", rig.Shell("exit 3"), rig.Shell("cat .netrc"), rig.Say("None."))
		w.Resume(first, "Thank you")
		w.CheckSpend()
		served := w.Model.Requests().Served()
		if err := checkTraces(w.Harness("export", "otlp"), served); err != nil {
			t.Error(err)
		}
		w.Eventually(func() error {
			mu.Lock()
			defer mu.Unlock()
			if err := checkTraces(received.String(), served); err != nil {
				return fmt.Errorf("%w\n%s", err, follower)
			}
			return nil
		})
		if !strings.Contains(w.Harness("export", "otlp", "--text"), "marzipan") {
			t.Error("--text leaves out the prompt")
		}
		if refused := w.LaunchCommand(stranger); refused.ExitCode() != 1 || !strings.Contains(refused.Stderr(), "who are you?") {
			t.Errorf("a collector's refusal is not reported: %s", refused)
		}
	})
}

// checkTraces wants two turns with two failed calls between them, no text, and all that was served counted once.
func checkTraces(lines string, served rig.Tokens) error {
	var spans []gjson.Result
	for line := range strings.Lines(lines) {
		spans = append(spans, gjson.Get(line, "resourceSpans.0.scopeSpans.0.spans").Array()...)
	}
	var turns, failedCalls int
	var got, want rig.Tokens
	want.Requests = served.Requests
	want.Input = served.Input + served.CacheRead + served.CacheWrite
	want.Output = served.Output
	for _, span := range spans {
		attribute := func(key string) gjson.Result { return span.Get(`attributes.#(key=="gen_ai.` + key + `").value.*`) }
		parent := span.Get("parentSpanId").Str
		isParent := func(other gjson.Result) bool {
			return other.Get("spanId").Str == parent && other.Get("traceId").Str == span.Get("traceId").Str
		}
		switch operation := attribute("operation.name").Str; {
		case len(span.Get("traceId").Str) != 32 || len(span.Get("spanId").Str) != 16 ||
			span.Get("startTimeUnixNano").Int() > span.Get("endTimeUnixNano").Int():
			return fmt.Errorf("malformed span %s", span)
		case operation == "invoke_agent" && parent == "":
			turns++
		case !slices.ContainsFunc(spans, isParent):
			return fmt.Errorf("orphaned span %s", span)
		case operation == "chat":
			got = got.Plus(rig.Tokens{Requests: 1, Input: attribute("usage.input_tokens").Int(), Output: attribute("usage.output_tokens").Int()})
		case operation == "execute_tool" && span.Get("status.code").Int() == 2:
			failedCalls++
		}
	}
	if turns != 2 || failedCalls != 2 || got != want || !strings.Contains(lines, "secret-access") {
		return fmt.Errorf("%d turns, %d failed calls and %+v, where %+v was served:\n%s", turns, failedCalls, got, want, lines)
	}
	if strings.Contains(lines, "marzipan") {
		return errors.New("a prompt was exported without --text")
	}
	return nil
}
