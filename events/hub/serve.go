package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events/atomicfile"
)

const (
	defaultListen = "127.0.0.1:4280"
	startPatience = time.Minute
	retryPause    = 100 * time.Millisecond
)

// ServeOptions are the settings of a running hub. Those about the address are remembered.
type ServeOptions struct {
	// Listen is the embedded server's HOST:PORT. Off loopback it speaks TLS.
	Listen string
	// Advertise is the HOST:PORT that invitations name, if not the one listened on.
	Advertise string
	// TLS asks for TLS on loopback too.
	TLS bool
	// Metrics is the HOST:PORT of /healthz and /metrics, which are not served without it.
	Metrics string
	// Ready, if set, is called once machines can join.
	Ready func(Serving)
}

// Serving says where a running hub is.
type Serving struct {
	URLs []string `json:"urls"`
	// Metrics is the URL of the metrics, and MetricsToken the file that holds their bearer token.
	Metrics      string `json:"metrics,omitempty"`
	MetricsToken string `json:"metrics_token,omitempty"`
}

// service is a running hub.
type service struct {
	*Hub
	site   site
	system *nats.Conn
	js     jetstream.JetStream
}

// Serve runs the hub until ctx ends: its embedded server, unless it has a
// cluster, and the desk at which invited machines join.
func (h *Hub) Serve(ctx context.Context, o ServeOptions) error {
	lock := h.serveLock()
	lockCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(lockCtx, retryPause); err != nil {
		return fmt.Errorf("a hub is already being served from %s", h.dir)
	}
	defer func() { _ = lock.Unlock() }()

	s, err := h.site()
	if err != nil && !errors.Is(err, ErrNoHub) {
		return err
	}
	if s.Replicas > 1 && (o.Listen != "" || o.Advertise != "" || o.TLS) {
		return errors.New("this hub is a cluster, whose addresses are set by `harness hub config`")
	}
	if s.Replicas <= 1 {
		var embedded *server.Server
		if embedded, s, err = h.startEmbedded(s, o); err != nil {
			return err
		}
		defer embedded.WaitForShutdown()
		defer embedded.Shutdown()
	}
	if err := (&service{Hub: h, site: s}).run(ctx, o); ctx.Err() == nil {
		return err
	}
	return nil
}

func (h *Hub) startEmbedded(old site, o ServeOptions) (*server.Server, site, error) {
	host, port, err := splitAddress(cmp.Or(o.Listen, old.Listen, defaultListen))
	if err != nil {
		return nil, old, err
	}
	host = cmp.Or(host, "0.0.0.0")
	public, publicPort, err := advertised(host, o.Advertise)
	if err != nil {
		return nil, old, err
	}
	// Machines that have joined with TLS insist on it.
	s := site{Replicas: 1}
	secure := o.TLS || old.Pin != nil || !isLoopback(host) || !isLoopback(public)
	if secure {
		if s.Pin, err = h.certify([]string{public}); err != nil {
			return nil, s, err
		}
	}
	embedded, err := h.startServer(host, cmp.Or(port, server.RANDOM_PORT), secure)
	if err != nil {
		return nil, s, err
	}
	port = embedded.Addr().(*net.TCPAddr).Port
	s.Listen = net.JoinHostPort(host, strconv.Itoa(port))
	if s.URLs = []string{urlOf(public, cmp.Or(publicPort, port), secure)}; o.Advertise == "" && s.Listen == old.Listen && secure == (old.Pin != nil) {
		s.URLs = old.URLs
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	s.Local = urlOf(host, port, secure)
	if err := atomicfile.SaveJSON(h.path(siteFile), s); err != nil {
		embedded.Shutdown()
		return nil, s, err
	}
	return embedded, s, nil
}

// advertised is where machines are told to connect. A port of 0 is the one listened on.
func advertised(listenHost, advertise string) (host string, port int, err error) {
	if advertise != "" {
		return splitAddress(advertise)
	}
	if net.ParseIP(listenHost).IsUnspecified() {
		host, err = os.Hostname()
		return host, 0, err
	}
	return listenHost, 0, nil
}

// startServer starts from the same kind of file as a cluster's nodes do.
func (h *Hub) startServer(host string, port int, secure bool) (*server.Server, error) {
	machines, err := h.Machines()
	if err != nil {
		return nil, err
	}
	config, err := h.baseConfig("server", filepath.ToSlash(h.dir), secure, machines)
	config.Host, config.Port = host, port
	if err := errors.Join(err, config.save(h.path("server.conf"))); err != nil {
		return nil, err
	}
	options, err := server.ProcessConfigFile(h.path("server.conf"))
	if err != nil {
		return nil, err
	}
	options.NoSigs, options.DisableJetStreamBanner = true, true
	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := serverLogger{fatal: make(chan error, 1)}
	embedded.SetLogger(logger, false, false)
	embedded.Start()
	for !embedded.ReadyForConnections(retryPause) {
		if len(logger.fatal) > 0 {
			embedded.Shutdown()
			return nil, <-logger.fatal
		}
	}
	return embedded, nil
}

// serverLogger passes on the server's errors, and keeps the first that it cannot go on from.
type serverLogger struct{ fatal chan error }

func (l serverLogger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf("start the hub: "+format, args...):
	default:
	}
}
func (serverLogger) Errorf(format string, args ...any) { slog.Error(fmt.Sprintf(format, args...)) }
func (serverLogger) Warnf(string, ...any)              {}
func (serverLogger) Noticef(string, ...any)            {}
func (serverLogger) Debugf(string, ...any)             {}
func (serverLogger) Tracef(string, ...any)             {}

func (s *service) run(ctx context.Context, o ServeOptions) error {
	var conns [3]*nats.Conn
	for i, account := range []seed{s.keys.System, s.keys.Streams, s.keys.Lobby} {
		err := persist(ctx, startPatience, func() (err error) {
			conns[i], err = s.connect(s.site, account, nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), func(o *nats.Options) error {
				o.AllowReconnect = true
				return nil
			})
			return err
		})
		if err != nil {
			return err
		}
		defer conns[i].Close()
	}
	var err error
	s.system = conns[0]
	if s.js, err = jetstream.New(conns[1]); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if _, err := conns[2].Subscribe(joinPrefix+"*", func(m *nats.Msg) { s.answerJoin(ctx, m) }); err != nil {
		return err
	}
	serving := Serving{URLs: s.site.URLs}
	if o.Metrics != "" {
		stop, err := s.serveMetrics(o.Metrics, &serving)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := conns[2].Flush(); err != nil {
		return err
	}
	if o.Ready != nil {
		o.Ready(serving)
	}
	<-ctx.Done()
	return nil
}

// prepare makes the servers agree with the hub's directory. Machines fill any stream that has been lost.
func (s *service) prepare(ctx context.Context) error {
	machines, err := s.Machines()
	if err == nil && s.site.Replicas > 1 {
		err = s.announce(ctx, s.system, machines...)
	}
	configs := []jetstream.StreamConfig{headsConfig()}
	for _, m := range machines {
		if m.Revoked == 0 {
			configs = append(configs, originConfigs(m.Origin)...)
		}
	}
	return errors.Join(err, s.ensureStreams(ctx, configs))
}

func (s *service) ensureStreams(ctx context.Context, configs []jetstream.StreamConfig) error {
	for _, config := range configs {
		config.Replicas = s.site.Replicas
		err := persist(ctx, startPatience, func() error {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			if _, err := s.js.CreateStream(ctx, config); !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
				return err
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("create the stream %s: %w", config.Name, err)
		}
	}
	return nil
}

// lasting marks an error that trying again will not cure.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

// persist tries until it succeeds, which on a cluster may take an election.
func persist(ctx context.Context, patience time.Duration, try func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := try()
		if _, final := errors.AsType[lasting](err); err == nil || final || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(retryPause):
		}
	}
}
