// Package embedded runs the NATS server that writes the log's streams, inside this process.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events/internal/nats/publish"
)

const (
	// MaxDataBytes bounds the data of one message.
	MaxDataBytes = 8 << 20

	maxHeaderBytes = 4096
	logAccount     = "LOG"
	startTimeout   = 2 * time.Minute
)

// StreamsDir is where a server that was started in dir keeps its streams, each in a directory of its name.
func StreamsDir(dir string) string { return filepath.Join(dir, "jetstream", logAccount, "streams") }

// Server is a running NATS server. It listens on no port.
type Server struct {
	NATS *server.Server
	// Account owns the streams.
	Account *server.Account
	// Urgent is the connection for the appends that hooks wait for. Bulk is for all else, which must not hold those up.
	Urgent, Bulk *nats.Conn

	auth      authenticator
	lastError lastError
	costs     publishCosts
}

// Start runs a server that keeps its files in dir, and syncs every write before it acknowledges it.
func Start(dir string) (*Server, error) {
	s := &Server{}
	s.auth.token = rand.Text()
	var err error
	s.NATS, err = server.NewServer(&server.Options{
		ServerName: "harness",
		DontListen: true,
		NoSigs:     true,
		Accounts:   []*server.Account{server.NewAccount(logAccount)},
		MaxPayload: MaxDataBytes + maxHeaderBytes,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true,
		// The log applies the store limit itself, so that passing it is an ordinary error.
		JetStreamMaxStore:  math.MaxInt64 / 4,
		JetStreamMaxMemory: 64 << 20,
		JetStreamLimits:    server.JSLimitOpts{MaxBatchSize: MaxBatchMessages, MaxBatchTimeout: time.Minute},
		WriteDeadline:      time.Minute,

		DisableJetStreamBanner:     true,
		CustomClientAuthentication: &s.auth,
	})
	if err != nil {
		return nil, fmt.Errorf("configure JetStream: %w", err)
	}
	s.NATS.SetLogger(&s.lastError, false, false)
	s.NATS.Start()
	if err := s.connect(); err != nil {
		s.Stop()
		return nil, fmt.Errorf("start JetStream in %s: %w", dir, s.explain(err))
	}
	return s, nil
}

func (s *Server) connect() (err error) {
	if !s.NATS.JetStreamEnabled() || !s.NATS.ReadyForConnections(startTimeout) {
		return errors.New("the server did not come up")
	}
	if s.Account, err = s.NATS.LookupAccount(logAccount); err != nil {
		return err
	}
	if !s.Account.JetStreamEnabled() {
		if err := s.Account.EnableJetStream(nil, nil); err != nil {
			return err
		}
	}
	s.auth.account = s.Account
	if s.Urgent, err = s.dial(); err != nil {
		return err
	}
	s.Bulk, err = s.dial()
	return err
}

func (s *Server) dial() (*nats.Conn, error) {
	// The client's own handler would print to standard error.
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	return nats.Connect("", nats.InProcessServer(s.NATS), nats.Token(s.auth.token), nats.NoReconnect(), nats.Timeout(startTimeout), quiet)
}

// OpenStream returns the last position and the size of an origin's stream.
// It creates the stream if need be, and JetStream then takes up any blocks that lie in its directory.
func (s *Server) OpenStream(origin string) (last uint64, bytes int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	js, err := jetstream.New(s.Bulk)
	if err != nil {
		return 0, 0, err
	}
	stream, err := js.Stream(ctx, origin)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, publish.StreamConfig(origin))
	}
	if err != nil {
		return 0, 0, fmt.Errorf("open the stream of origin %s: %w", origin, s.explain(err))
	}
	state := stream.CachedInfo().State
	return state.LastSeq, int64(state.Bytes), nil
}

// Stop returns once the server has let go of its files.
func (s *Server) Stop() {
	s.Urgent.Close()
	s.Bulk.Close()
	s.NATS.Shutdown()
	s.NATS.WaitForShutdown()
}

// explain adds to an error the last one that the server logged. A client is seldom told the real cause.
func (s *Server) explain(err error) error {
	if text := s.lastError.text.Load(); text != nil {
		return fmt.Errorf("%w (JetStream: %s)", err, *text)
	}
	return err
}

// lastError is a server.Logger that keeps the latest error.
type lastError struct{ text atomic.Pointer[string] }

func (l *lastError) Errorf(format string, args ...any) {
	l.text.Store(new(fmt.Sprintf(format, args...)))
}
func (l *lastError) Fatalf(format string, args ...any) { l.Errorf(format, args...) }
func (*lastError) Warnf(string, ...any)                {}
func (*lastError) Noticef(string, ...any)              {}
func (*lastError) Debugf(string, ...any)               {}
func (*lastError) Tracef(string, ...any)               {}
