package events

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harness/harness/events/internal/publish"
)

const (
	logAccount = "LOG"
	// MaxRecordBytes bounds one stored event.
	MaxRecordBytes = 8 << 20
	maxBatchEvents = 5000
	maxBatchBytes  = 4 << 20
	startTimeout   = 2 * time.Minute
)

// embedded is the NATS server inside this process. It listens on no port.
type embedded struct {
	server *server.Server
	// conn is for the own stream, and bulk for all else, which must not hold it up.
	conn, bulk *nats.Conn
	doorman    *doorman
	logger     *lastError
}

func startServer(dir string, admits func(name, password string) bool) (*embedded, error) {
	doorman := &doorman{password: rand.Text(), admits: admits}
	s, err := server.NewServer(&server.Options{
		ServerName: "harness",
		DontListen: true,
		NoSigs:     true,
		Accounts:   []*server.Account{server.NewAccount(logAccount)},
		MaxPayload: MaxRecordBytes + 4096,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true,
		// The Log applies the store limit itself, so that passing it is an ordinary error.
		JetStreamMaxStore:  math.MaxInt64 / 4,
		JetStreamMaxMemory: 64 << 20,
		JetStreamLimits:    server.JSLimitOpts{MaxBatchSize: maxBatchEvents, MaxBatchTimeout: time.Minute},
		WriteDeadline:      time.Minute,

		DisableJetStreamBanner:     true,
		CustomClientAuthentication: doorman,
	})
	if err != nil {
		return nil, err
	}
	e := &embedded{server: s, doorman: doorman, logger: new(lastError)}
	s.SetLogger(e.logger, false, false)
	s.Start()
	if err := e.connect(); err != nil {
		e.stop()
		return nil, fmt.Errorf("start JetStream in %s: %w", dir, e.explain(err))
	}
	return e, nil
}

func (e *embedded) connect() error {
	if !e.server.JetStreamEnabled() || !e.server.ReadyForConnections(startTimeout) {
		return errors.New("the server did not come up")
	}
	account, err := e.server.LookupAccount(logAccount)
	if err == nil && !account.JetStreamEnabled() {
		err = account.EnableJetStream(nil, nil)
	}
	if err != nil {
		return err
	}
	e.doorman.log = account
	if e.conn, err = e.dial(); err == nil {
		e.bulk, err = e.dial()
	}
	return err
}

func (e *embedded) dial() (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(e.server), nats.Token(e.doorman.password),
		nats.NoReconnect(), nats.Timeout(startTimeout), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
}

// ensureStream creates an origin's stream, which takes up any blocks that are there already.
func (e *embedded) ensureStream(origin string) (last uint64, bytes int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	js, err := jetstream.New(e.bulk)
	if err != nil {
		return 0, 0, err
	}
	s, err := js.Stream(ctx, origin)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s, err = js.CreateStream(ctx, publish.StreamConfig(origin))
	}
	if err != nil {
		return 0, 0, fmt.Errorf("open the stream of origin %s: %w", origin, e.explain(err))
	}
	state := s.CachedInfo().State
	return state.LastSeq, int64(state.Bytes), nil
}

func (e *embedded) stop() {
	e.conn.Close()
	e.bulk.Close()
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

// explain adds the server's own account of a failure, which its client is seldom told.
func (e *embedded) explain(err error) error {
	if text := e.logger.text.Load(); text != nil {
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
