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
	// lookEvery covers news that was missed.
	lookEvery  = time.Minute
	maxBackoff = 15 * time.Second
	// nowPatience is how long Now bears with a hub that answers badly, and dialPatience with one that does not answer.
	nowPatience  = 45 * time.Second
	dialPatience = 2 * time.Second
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

	// turn is held for a round, and guards the three fields after it.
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
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for pull, backoff := true, retryPause; ctx.Err() == nil; {
		changed := r.log.Changed()
		if err := r.round(ctx, pull, false); err != nil && !settled(err) {
			// Appends do not hasten a retry, so an absent hub costs hooks nothing.
			pause(ctx, backoff/2+rand.N(backoff/2))
			pull, backoff = true, min(2*backoff, maxBackoff)
			continue
		}
		backoff = retryPause
		select {
		case <-changed:
			pause(ctx, gatherFor)
			pull = false
			if len(r.news) > 0 {
				pull = true
				<-r.news
			}
		case <-r.news:
			// A busy team's news is taken a few at a time.
			pause(ctx, gatherFor/5)
			pull = true
		case <-look.C:
			pull = true
		case <-ctx.Done():
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// settled reports whether a failure is one that trying again soon will not cure.
func settled(err error) bool {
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
		err := r.round(ctx, true, true)
		if err == nil || settled(err) || ctx.Err() != nil {
			return err
		}
		if failingSince.IsZero() || r.progressedSince(failingSince) {
			failingSince = time.Now()
		}
		if !errors.Is(err, ErrUnreachable) && !errors.Is(err, ErrRefused) {
			answered = time.Now()
		}
		if time.Since(failingSince) > nowPatience || time.Since(answered) > dialPatience {
			return err
		}
		pause(ctx, retryPause)
	}
}

// round pulls, if asked to, and pushes. Only a thorough round tries again at once what has failed for good.
func (r *Replicator) round(ctx context.Context, pull, thorough bool) error {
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
	if pull && !r.member.SendOnly {
		pullErr = r.puller.pull(ctx, func(origin string) bool { return !thorough && r.resting(origin) }, r.noteOrigin)
		if r.pusher != nil && r.puller.heads[r.log.Origin()] != r.pusher.announced {
			// Something else has written as this origin.
			r.pusher = nil
		}
	}
	pushErr := r.push(ctx)
	if ctx.Err() == nil {
		r.update(func(s *state) { s.conclude(pushErr, pullErr) })
	}
	if pushErr != nil && !settled(pushErr) {
		return pushErr
	} else if pullErr != nil && !settled(pullErr) {
		return pullErr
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
		return err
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
