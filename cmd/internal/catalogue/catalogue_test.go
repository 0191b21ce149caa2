package catalogue_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/harness/harness/cmd/internal/catalogue"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

func piArchive(t *testing.T, lists map[string]string) []byte {
	t.Helper()
	files := fstest.MapFS{}
	for name, models := range lists {
		files["package/dist/providers/data/"+name+".json"] = &fstest.MapFile{Data: []byte(`{"some-api":{` + models + `}}`)}
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	if err := errors.Join(packed.AddFS(files), packed.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func piModel(id string, price int) string {
	return fmt.Sprintf(`%q:{"id":%[1]q,"type":"chat","cost":{"input":%d,"output":%[2]d,"cacheRead":0,"cacheWrite":0}}`, id, price)
}

func TestTheCataloguesAreFetchedWeeklyAndAFailureChangesNothing(t *testing.T) {
	archive := piArchive(t, map[string]string{
		"anthropic": piModel("claude-opus-8", 99) + "," + piModel("claude-opus-9-1", 7),
		"openrouter": strings.Join([]string{
			piModel("anthropic/claude-opus-9.1", 50), piModel("maker/small-1", 2), piModel("maker/small-1:free", 0),
			piModel("maker/router", -1), piModel("maker/on-a-plan", 0),
		}, ","),
	})
	var requests atomic.Int64
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case r.URL.Path == "/genai":
			_, _ = fmt.Fprint(w, `[{"id":"anthropic","models":[{"id":"claude-opus-8","prices":{"input_mtok":6,"output_mtok":6}}]}]`)
		case r.URL.Path == "/latest":
			_, _ = fmt.Fprintf(w, `{"dist":{"tarball":"http://%s/pi.tgz"}}`, r.Host)
		case broken.Load():
			_, _ = w.Write(archive[:len(archive)/2])
		default:
			_, _ = w.Write(archive)
		}
	}))
	defer server.Close()
	home, now := wire.Home(t.TempDir()), time.Now()
	sources := catalogue.Sources(func(string) string { return server.URL + "/genai " + server.URL + "/latest" })
	refreshAfter := func(days int) error {
		return catalogue.RefreshIfDue(t.Context(), home, sources, now.AddDate(0, 0, days))
	}
	checkPrices := func() {
		t.Helper()
		table, err := prices.InForce(string(home))
		if err != nil {
			t.Fatal(err)
		}
		for model, want := range map[string]string{
			"claude-opus-8": "6", "claude-opus-9.1": "7", "small-1": "2", "small-1:free": "0", "router": "", "on-a-plan": "", "gpt-5": "1.25",
		} {
			got := ""
			if rate := table.Find(model).Rate(schema.At(now), "", 0); rate != nil {
				got = rate.Input.Decimal()
			}
			if got != want {
				t.Errorf("%s costs %q, want %q", model, got, want)
			}
		}
	}

	if err := errors.Join(refreshAfter(0), refreshAfter(6)); err != nil || requests.Load() != 3 {
		t.Fatalf("the first week took %d requests, want 3: %v", requests.Load(), err)
	}
	checkPrices()

	broken.Store(true)
	if err := refreshAfter(8); err == nil || !strings.Contains(catalogue.LastFailure(home), "not the archive of pi-ai") {
		t.Errorf("half an archive gave %v, and left the word %q", err, catalogue.LastFailure(home))
	}
	checkPrices()

	broken.Store(false)
	if err := refreshAfter(8); err != nil || catalogue.LastFailure(home) != "" {
		t.Errorf("a success gave %v, and left the word %q", err, catalogue.LastFailure(home))
	}
}
