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
	startTimeout  = time.Minute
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
// cluster, and the service that lets invited machines join.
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
	running := &service{Hub: h, site: s}
	err = running.run(ctx, o)
	if ctx.Err() != nil {
		return nil // it was asked to stop, so whatever that interrupted is no failure
	}
	return err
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
	s := site{Replicas: 1}
	// A hub that has had TLS keeps it, because the machines that joined then will accept nothing else.
	secure := o.TLS || old.Pin != nil || !isLoopback(host) || !isLoopback(public)
	if secure {
		if s.Pin, err = h.writeCertificate([]string{public}); err != nil {
			return nil, s, err
		}
	}
	embedded, err := h.startServer(host, cmp.Or(port, server.RANDOM_PORT), secure)
	if err != nil {
		return nil, s, err
	}
	port = embedded.Addr().(*net.TCPAddr).Port
	s.Listen = net.JoinHostPort(host, strconv.Itoa(port))
	s.URLs = []string{urlOf(public, cmp.Or(publicPort, port), secure)}
	sameAddress := s.Listen == old.Listen && secure == (old.Pin != nil)
	if sameAddress && o.Advertise == "" {
		s.URLs = old.URLs // which may have been advertised by an earlier run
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
		return nil, fmt.Errorf("read the server's configuration: %w", err)
	}
	options.NoSigs, options.DisableJetStreamBanner = true, true
	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start the hub: %w", err)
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
	var err error
	if s.system, err = s.stayConnected(ctx, s.keys.System); err != nil {
		return err
	}
	defer s.system.Close()
	streams, err := s.stayConnected(ctx, s.keys.Streams)
	if err != nil {
		return err
	}
	defer streams.Close()
	lobby, err := s.stayConnected(ctx, s.keys.Lobby)
	if err != nil {
		return err
	}
	defer lobby.Close()

	if s.js, err = jetstream.New(streams); err != nil {
		return err
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if _, err := lobby.Subscribe(joinPrefix+"*", func(m *nats.Msg) { s.answerJoin(ctx, m) }); err != nil {
		return fmt.Errorf("listen for machines that join: %w", err)
	}
	serving := Serving{URLs: s.site.URLs}
	if o.Metrics != "" {
		stop, err := s.serveMetrics(o.Metrics, &serving)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := lobby.Flush(); err != nil {
		return fmt.Errorf("listen for machines that join: %w", err)
	}
	if o.Ready != nil {
		o.Ready(serving)
	}
	<-ctx.Done()
	return nil
}

// stayConnected waits for the servers to come up, and returns a connection that reconnects for ever.
func (s *service) stayConnected(ctx context.Context, account seed) (conn *nats.Conn, err error) {
	reconnect := func(o *nats.Options) error {
		o.AllowReconnect, o.MaxReconnect, o.ReconnectWait = true, -1, retryPause
		return nil
	}
	err = retry(ctx, startTimeout, func() (err error) {
		conn, err = s.connect(s.site, account, reconnect)
		return err
	})
	return conn, err
}

// prepare makes the servers agree with the hub's directory. Machines fill any stream that has been lost.
func (s *service) prepare(ctx context.Context) error {
	machines, err := s.Machines()
	if err == nil && s.site.Replicas > 1 {
		err = s.updateAccounts(ctx, s.system, machines...)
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
		err := retry(ctx, startTimeout, func() error {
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
