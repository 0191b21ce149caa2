package hub

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events"
	"github.com/harness/harness/events/atomicfile"
)

// serveMetrics serves /healthz to anyone, and /metrics to the bearer of a token.
func (s *service) serveMetrics(address string, serving *Serving) (stop func(), err error) {
	serving.MetricsToken = s.path("metrics.token")
	if err := atomicfile.WritePrivate(serving.MetricsToken, []byte(s.keys.MetricsToken)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve the metrics: %w", err)
	}
	serving.Metrics = "http://" + listener.Addr().String() + "/metrics"
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.metrics)
	handler := http.TimeoutHandler(mux, requestTimeout, "the hub does not answer\n")
	web := &http.Server{Handler: handler, ReadHeaderTimeout: requestTimeout}
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the metrics are no longer served", "cause", err)
		}
	}()
	return func() { _ = web.Close() }, nil
}

func (s *service) health(w http.ResponseWriter, r *http.Request) {
	if _, err := s.js.Stream(r.Context(), headsStream); err != nil {
		http.Error(w, "JetStream does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *service) metrics(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.keys.MetricsToken)) != 1 {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the contents of metrics.token as a bearer token", http.StatusUnauthorized)
		return
	}
	var text strings.Builder
	if err := s.writeMetrics(r.Context(), &text); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, text.String())
}

func (s *service) writeMetrics(ctx context.Context, w io.Writer) error {
	machines, err := s.Machines()
	invitations, invitationsErr := s.Invitations()
	var feeds []*jetstream.StreamInfo
	streams := s.js.ListStreams(ctx)
	for info := range streams.Info() {
		if events.ValidOrigin(info.Config.Name) {
			feeds = append(feeds, info)
		}
	}
	if err := errors.Join(err, invitationsErr, streams.Err()); err != nil {
		return err
	}
	names, revoked := map[string]string{}, 0
	for _, m := range machines {
		names[m.Origin] = m.Name
		if m.Revoked != 0 {
			revoked++
		}
	}
	gauge := func(name, help string) string {
		name = "harness_hub_" + name
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name)
		return name
	}
	name := gauge("machines", "Credentials issued to machines.")
	fmt.Fprintf(w, "%s{state=\"active\"} %d\n%s{state=\"revoked\"} %d\n", name, len(machines)-revoked, name, revoked)
	fmt.Fprintln(w, gauge("invitations", "Tokens that can still be used."), len(invitations))
	for _, metric := range []struct {
		name, help string
		value      func(*jetstream.StreamInfo) int64
	}{
		{"feed_items", "Items in an origin's feed.", feedItems},
		{"feed_bytes", "Bytes that one replica of an origin's feed takes.", feedBytes},
		{"feed_last_append_seconds", "When the feed last grew, in seconds since 1970.", lastAppendSeconds},
		{"feed_current_replicas", "Replicas of the feed that are up to date.", currentReplicas},
	} {
		name := gauge(metric.name, metric.help)
		for _, info := range feeds {
			fmt.Fprintf(w, "%s{origin=%q,machine=%q} %d\n", name, info.Config.Name, names[info.Config.Name], metric.value(info))
		}
	}
	return nil
}

func feedItems(info *jetstream.StreamInfo) int64 { return int64(info.State.Msgs) }
func feedBytes(info *jetstream.StreamInfo) int64 { return int64(info.State.Bytes) }

func lastAppendSeconds(info *jetstream.StreamInfo) int64 { return max(info.State.LastTime.Unix(), 0) }

func currentReplicas(info *jetstream.StreamInfo) int64 {
	current := int64(1)
	if info.Cluster != nil {
		for _, peer := range info.Cluster.Replicas {
			if peer.Current && !peer.Offline {
				current++
			}
		}
	}
	return current
}
