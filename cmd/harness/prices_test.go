package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/harness/harness/cmd/internal/dev/scenario"
)

func TestPricesAreRefreshedFromAURL(t *testing.T) {
	t.Parallel()
	pages := map[string]string{
		"/prices.json": `{"published":"2027-02-01","models":[{"id":"future-9","rates":[{"input":7,"output":8}]}]}`,
		"/login":       "<html>Sign in</html>",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, found := pages[r.URL.Path]; found {
			_, _ = fmt.Fprint(w, page)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	m := scenario.NewMachine(t, bin)
	if out := m.MustRun("prices", "refresh", server.URL+"/prices.json"); !strings.Contains(out, "as of 2027-02-01") {
		t.Errorf("refresh said %q", out)
	}
	for path, cause := range map[string]string{"/login": "not JSON", "/gone": "404"} {
		if _, err := m.Run("prices", "refresh", server.URL+path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", path, err, cause)
		}
	}
	if out := m.MustRun("prices", "lookup", "future-9", "--json"); !strings.Contains(out, `"input": 7`) {
		t.Errorf("a failed refresh must keep the last table: %s", out)
	}
}
