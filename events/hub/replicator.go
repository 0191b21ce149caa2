package hub

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/harness/harness/events"
	"github.com/harness/harness/schema"
)

const (
	// gatherFor lets a burst of events make one batch, and lets a hook finish before its event is sent.
	gatherFor = 25 * time.Millisecond
	// pollEvery is how often the hub is asked unprompted, in case its notice of another machine's events was lost.
	pollEvery  = time.Minute
	maxBackoff = 15 * time.Second
	// Now gives up when the hub has answered with failures, and nothing has got through, for nowFailingLimit.
	// It gives up sooner, after nowSilentLimit, when the hub cannot be reached or refuses this machine.
	nowFailingLimit = 45 * time.Second
	nowSilentLimit  = 2 * time.Second
)

// Invalidate runs a change to what the log reads as, and rebuilds the views.
type Invalidate func(change func() error) error

// Replicator keeps a log in step with its hub, in the background. Appends never wait for it.
type Replicator struct {
	log        *events.Log
	member     Membership
	invalidate Invalidate
	// news wakes the loop: another origin has advanced, or the connection has gone.
	news chan struct{}
	stop context.CancelFunc
	done chan struct{}
	life context.Context

	// turn is a lock that can be waited for with a context. It is held for a round, and guards the three fields after it.
	turn   chan struct{}
	conn   *nats.Conn
	pusher *pusher
	puller *puller

	mu    sync.Mutex
	state state
}

// Start begins to sync, until ctx ends or Stop is called.
func Start(ctx context.Context, log *events.Log, member Membership, invalidate Invalidate) *Replicator {
	r := &Replicator{
		log: log, member: member, invalidate: invalidate,
		news: make(chan struct{}, 1), turn: make(chan struct{}, 1), done: make(chan struct{}),
		state: state{origins: map[string]originState{}},
	}
	r.life, r.stop = context.WithCancel(ctx)
	go r.loop(r.life)
	return r
}

// Stop returns once nothing more will be sent or stored.
func (r *Replicator) Stop() {
	r.stop()
	<-r.done
}

func (r *Replicator) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *Replicator) loop(ctx context.Context) {
	defer close(r.done)
	defer func() {
		r.turn <- struct{}{}
		r.disconnect()
	}()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	pull, backoff := true, retryPause
	for ctx.Err() == nil {
		changed := r.log.Changed()
		err := r.round(ctx, roundOptions{pull: pull})
		if err == nil || isPermanent(err) {
			backoff = retryPause
			pull = r.waitForWork(ctx, changed, poll.C)
			continue
		}
		// Appends do not hasten a retry, so an absent hub costs hooks nothing.
		pause(ctx, backoff/2+rand.N(backoff/2))
		backoff = min(2*backoff, maxBackoff)
		pull = true
	}
}

// waitForWork returns when another round is due, and says whether it should pull as well as push.
func (r *Replicator) waitForWork(ctx context.Context, changed <-chan struct{}, poll <-chan time.Time) (pull bool) {
	select {
	case <-changed:
		pause(ctx, gatherFor)
		select {
		case <-r.news:
			return true
		default:
			return false
		}
	case <-r.news:
		// A short wait lets one round take the news of several busy machines.
		pause(ctx, gatherFor/5)
	case <-poll:
	case <-ctx.Done():
	}
	return true
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// isPermanent reports whether a failure is one that trying again soon will not cure.
func isPermanent(err error) bool {
	_, damaged := errors.AsType[*events.DamageError](err)
	return damaged || errors.Is(err, events.ErrForked) || errors.Is(err, events.ErrUnverified) ||
		errors.Is(err, events.ErrFull) || errors.Is(err, schema.ErrNewerFormat)
}

// Now returns once this machine's events are on the hub, and the hub's are here.
func (r *Replicator) Now(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	var failingSince time.Time
	answered := time.Now()
	for {
		err := r.round(ctx, roundOptions{pull: true, retryFailed: true})
		if err == nil || isPermanent(err) || ctx.Err() != nil {
			return err
		}
		if failingSince.IsZero() || r.progressedSince(failingSince) {
			failingSince = time.Now()
		}
		if !errors.Is(err, ErrUnreachable) && !errors.Is(err, ErrRefused) {
			answered = time.Now()
		}
		if time.Since(failingSince) > nowFailingLimit || time.Since(answered) > nowSilentLimit {
			return err
		}
		pause(ctx, retryPause)
	}
}

type roundOptions struct {
	// pull fetches the other origins before pushing.
	pull bool
	// retryFailed fetches even those that have lately had a permanent failure.
	retryFailed bool
}

// round exchanges events with the hub once. If anything failed that is worth another try, that is its error.
func (r *Replicator) round(ctx context.Context, o roundOptions) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := r.connect(); err != nil {
		r.update(func(s *state) { s.failure = err })
		return err
	}
	var pullErr error
	if o.pull && !r.member.SendOnly {
		skip := func(origin string) bool { return !o.retryFailed && r.failedLately(origin) }
		pullErr = r.puller.pull(ctx, skip, r.noteOrigin)
		if r.pusher != nil && r.puller.heads[r.log.Origin()] != r.pusher.published {
			// Something else has written as this origin, so what the pusher knows of the hub is out of date.
			r.pusher = nil
		}
	}
	pushErr := r.push(ctx)
	if ctx.Err() == nil {
		r.update(func(s *state) { s.endRound(pushErr, pullErr) })
	}
	for _, err := range []error{pushErr, pullErr} {
		if err != nil && !isPermanent(err) {
			return err
		}
	}
	return errors.Join(pushErr, pullErr)
}

func (r *Replicator) push(ctx context.Context) (err error) {
	if r.pusher == nil {
		if r.pusher, err = newPusher(ctx, r.log, r.conn, r.invalidate); err != nil {
			r.pusher = nil
			return err
		}
	}
	err = r.pusher.push(ctx, func() {
		r.update(func(s *state) {
			if tip := r.pusher.seal.Tip; tip != s.sent || r.pusher.seal.Backfill > 0 {
				s.sent, s.progressed = tip, time.Now()
			}
		})
	})
	if errors.Is(err, events.ErrForked) {
		// The pusher stays, to pass on erasures; it finds the fork again without asking the hub.
		return fmt.Errorf("%w. Was this home copied, or restored from a backup? "+
			"Get a new token and run `harness sync join --new-origin TOKEN`, which loses nothing", err)
	} else if err != nil {
		r.pusher = nil
	}
	return err
}

func (r *Replicator) connect() error {
	if r.conn != nil && !r.conn.IsClosed() {
		return nil
	}
	r.disconnect()
	if r.member.Origin != r.log.Origin() {
		return fmt.Errorf("%w (it is for origin %s, and this is %s)", ErrRefused, r.member.Origin, r.log.Origin())
	}
	conn, err := r.member.Hub.dial(r.member.Credential, nats.Name(r.member.Name), nats.ClosedHandler(func(*nats.Conn) { r.wake() }))
	if err != nil {
		return err
	}
	if !r.member.SendOnly {
		_, err = conn.Subscribe(newsSubjects, func(m *nats.Msg) {
			if !strings.HasSuffix(m.Subject, r.member.Origin) {
				r.wake()
			}
		})
	}
	if err != nil {
		conn.Close()
		return fmt.Errorf("listen for other machines' events: %w", err)
	}
	r.conn = conn
	r.puller = &puller{log: r.log, conn: conn, invalidate: r.invalidate, heads: map[string]head{}, keys: map[string]uint64{}}
	r.update(func(s *state) { s.connected = true })
	r.wake()
	return nil
}

func (r *Replicator) disconnect() {
	r.conn.Close()
	r.conn, r.pusher, r.puller = nil, nil, nil
	r.update(func(s *state) { s.connected = false })
}
