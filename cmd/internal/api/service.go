package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/harness/harness/cmd/internal/approvals"
	"github.com/harness/harness/ingest"
	"github.com/harness/harness/ingest/history"
	"github.com/harness/harness/ingest/wire"
)

// Service is the running daemon's state, as routes see it.
type Service struct {
	Pipeline *ingest.Pipeline

	historyState
	syncState
	runState
	approvals approvals.Watcher

	routes map[string]handler
	// drainFailed is when the spool last failed to drain, or 0 if it has drained since.
	drainFailed atomic.Int64
}

// drainRetry spares each hook a futile pass over the spool while the log is full.
const drainRetry = 2 * time.Second

// NewService makes the service, and opens the link to the hub and the port for subscribers. CloseSync closes those.
func NewService(ctx context.Context, pipeline *ingest.Pipeline) *Service {
	s := &Service{Pipeline: pipeline, routes: map[string]handler{}}
	for _, route := range routes {
		name, _ := route.describe()
		if s.routes[name] != nil {
			panic("api: two routes are named " + name)
		}
		s.routes[name] = route
	}
	s.follower = history.NewFollower(pipeline)
	s.importing = make(chan struct{}, 1)
	s.openSync(ctx)
	return s
}

// Hook answers one hook. Whatever was spooled is logged first, so that a session's events keep their order.
func (s *Service) Hook(ctx context.Context, request *wire.HookRequest) ingest.HookAnswer {
	s.DrainIfWaiting(ctx)
	answer := s.Pipeline.Hook(ctx, request)
	if answer.Prompt != nil {
		s.approvals.Watch(answer.Prompt, answer.Command, request.PID)
	}
	return answer
}

// AfterHook does what need not delay a hook's reply.
func (s *Service) AfterHook(answer ingest.HookAnswer) {
	if answer.Transcript.Path != "" {
		s.follower.Follow(answer.Transcript.Provider, answer.Transcript.Path)
	}
}

// DrainIfWaiting logs what is spooled, at the cost of one stat if nothing is.
func (s *Service) DrainIfWaiting(ctx context.Context) {
	if s.Pipeline.Home().Spool().Waiting() && time.Since(time.Unix(0, s.drainFailed.Load())) > drainRetry {
		s.Drain(ctx)
	}
}

// Refresh logs what is spooled, what live transcripts have gained, and the prompts that have closed.
func (s *Service) Refresh(ctx context.Context) {
	s.Drain(ctx)
	s.CatchUpSilentSessions(ctx)
}

// Drain logs what is spooled. A failure is written to the daemon's messages, once.
func (s *Service) Drain(ctx context.Context) {
	if s.Pipeline.Halted() != nil {
		return
	}
	transcripts, err := s.Pipeline.Drain(ctx)
	if err != nil && ctx.Err() == nil {
		if s.drainFailed.Swap(time.Now().UnixNano()) == 0 {
			slog.Error("the spool could not be drained", "cause", err)
		}
	} else {
		s.drainFailed.Store(0)
	}
	for _, transcript := range transcripts {
		s.follower.Follow(transcript.Provider, transcript.Path)
	}
}

// Serve answers one call, given the fields that follow its program.
func (s *Service) Serve(ctx context.Context, conn io.Writer, socket wire.Socket, fields wire.Frame) {
	answer, err := s.dispatch(ctx, socket, fields, func(item []byte) error {
		return wire.Frame{[]byte(opItem), item}.Write(conn)
	})
	if err != nil && ctx.Err() != nil {
		err = errors.New("the daemon was stopped before it finished: run the command again")
	}
	if err == nil {
		err = wire.Frame{[]byte(opDone), answer}.Write(conn)
	}
	if err != nil {
		Refuse(conn, err)
	}
}

func (s *Service) dispatch(ctx context.Context, socket wire.Socket, fields wire.Frame, send func([]byte) error) (answer []byte, err error) {
	name := fields.Text(0)
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a request failed", "route", name, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("harness failed on %s: %v; the details are in %s", name, cause, s.Pipeline.Home().DaemonLog())
		}
	}()
	route := s.routes[name]
	if route == nil {
		return nil, fmt.Errorf("the running daemon has no route %q: run `harness daemon stop` and try again", name)
	}
	call := &Call{Service: s}
	if err := json.Unmarshal(fields.Field(1), &call.Caller); err != nil {
		return nil, Usagef("the request for %s is unreadable: %v", name, err)
	}
	call.Agent = socket == wire.AgentSocket
	if _, agents := route.describe(); call.Agent && !agents {
		return nil, fmt.Errorf("%s is for the operator, not for agents", name)
	}
	return route.serve(ctx, call, fields.Field(2), send)
}

// Refuse answers a call with an error. If even that cannot be sent, the caller has gone.
func Refuse(conn io.Writer, cause error) {
	if data, err := json.Marshal(AsError(cause)); err == nil {
		_ = wire.Frame{[]byte(opError), data}.Write(conn)
	}
}
