package dashboard

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/ingest/provider/registry"
	"github.com/harness/harness/projections/search"
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/replay"
	"github.com/harness/harness/schema"
)

// addAPI lists all that a page can ask of the daemon. None of it writes to the log.
func (s *Server) addAPI(ctx context.Context, mux *http.ServeMux) {
	handle := func(name string, handler http.HandlerFunc) { mux.Handle("GET /{token}/api/"+name, handler) }
	handle("now", relay(s, api.BoardNow, boardRequest))
	handle("sessions", relay(s, api.BoardSessions, boardRequest))
	handle("session", relay(s, api.BoardStory, boardRequest))
	handle("spend", relay(s, api.BoardSpend, boardRequest))
	handle("audit", relay(s, api.BoardAudit, boardRequest))
	handle("budgets", relay(s, api.Budgets, func(*form) api.None { return api.None{} }))
	handle("search", relay(s, api.Search, searchRequest))
	handle("providers", func(w http.ResponseWriter, _ *http.Request) { reply(w, registry.Providers(), nil) })
	handle("changes", s.streamChanges)
	handle("verification", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("start") {
			s.verifier.start(ctx, s.client)
		}
		reply(w, s.verifier.state(), nil)
	})
}

// form reads a request's query, and keeps the first fault in it.
type form struct {
	url.Values
	err error
}

func (f *form) number(name string) int {
	if f.Get(name) == "" {
		return 0
	}
	n, err := strconv.Atoi(f.Get(name))
	if (err != nil || n < 0) && f.err == nil {
		f.err = api.Usagef("%s must be a whole number, not %q", name, f.Get(name))
	}
	return n
}

func boardRequest(f *form) api.BoardRequest {
	return api.BoardRequest{
		Zone: f.Get("tz"), Session: f.Get("id"), Seq: uint64(f.number("seq")),
		Limit: f.number("limit"), Days: f.number("days"), By: spend.Grouping(f.Get("by")),
	}
}

func searchRequest(f *form) api.SearchRequest {
	return api.SearchRequest{
		Text: f.Get("q"), Field: search.Field(f.Get("field")), Provider: schema.Provider(f.Get("provider")),
		Project: f.Get("project"), Session: f.Get("session"), Limit: f.number("limit"),
	}
}

// relay answers with a route of the daemon, as of the moment in "at" if there is one.
func relay[Request, Response any](s *Server, route *api.Route[Request, api.None, Response], read func(*form) Request) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f := &form{Values: r.URL.Query()}
		request, client := read(f), s.client
		client.At = replay.Moment{Seq: uint64(f.number("at"))}
		var response Response
		err := f.err
		if err == nil {
			response, err = route.Call(r.Context(), client, request)
		}
		reply(w, response, err)
	}
}

func reply[T any](w http.ResponseWriter, value T, err error) {
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // it fails only when the page has gone
		return
	}
	status := http.StatusInternalServerError
	if api.AsError(err).Exit == api.ExitUsage {
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}

// streamChanges tells a page, by server-sent events, when there is something new to fetch. When it ends, the
// browser connects again by itself.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	grown := make(chan struct{})
	go func() {
		defer cancel()
		// Whatever ends the stream, the page shows that it is offline, and its next request gives the cause.
		_, _ = api.Changes.Follow(ctx, s.client, api.None{}, func(api.None) error {
			select {
			case grown <- struct{}{}:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()

	w.Header().Set("Content-Type", "text/event-stream")
	for verified := s.verifier.changed(); ; {
		select {
		case <-grown:
		case <-verified:
			verified = s.verifier.changed()
		case <-ctx.Done():
			return
		}
		if _, err := io.WriteString(w, "data: changed\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
