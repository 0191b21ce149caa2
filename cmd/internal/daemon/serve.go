package daemon

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/ingest/wire"
)

const (
	// requestTimeout bounds a caller that connects and then says nothing.
	requestTimeout = 10 * time.Second
	// lastAnswerTimeout is how long a stopping daemon waits for a caller to take its answer.
	lastAnswerTimeout = time.Second
)

func (d *daemon) serve(ctx context.Context, socket wire.Socket, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout))
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(lastAnswerTimeout)) })()
	request, err := wire.ReadFrame(bufio.NewReaderSize(conn, 1024))
	if err != nil {
		return
	}
	program, fields := wire.ParseProgram(request)
	replaced := program.Replaces(d.program)

	switch op := request.Text(0); {
	case op == wire.OpHook:
		d.serveHook(ctx, conn, wire.ParseHookRequest(request))
	case op == api.OpStop && socket == wire.OperatorSocket:
		d.stop()
	case op == api.OpCall && (replaced || ctx.Err() != nil):
		_ = wire.Frame{[]byte(api.OpRetry)}.Write(conn)
	case op == api.OpCall:
		d.serveCall(ctx, conn, socket, fields)
	}
	if replaced {
		d.stop()
	}
}

func (d *daemon) serveHook(ctx context.Context, conn net.Conn, request wire.HookRequest) {
	defer processCores.use(false)()
	unavailable := wire.Frame{[]byte(wire.OpUnavailable)}
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a hook failed", "cause", cause, "stack", string(debug.Stack()))
			_ = unavailable.Write(conn)
		}
	}()
	if !d.readyForHooks() {
		_ = unavailable.Write(conn)
		return
	}
	// A hook that has arrived is logged even by a daemon that is stopping.
	answer := d.server.Hook(context.WithoutCancel(ctx), &request)
	// A hook that has given up spools the event, and the spool corrects the log.
	_ = wire.Frame{[]byte(answer.Op), answer.Body}.Write(conn)
	d.server.AfterHook(answer)
}

// readyForHooks waits out an ordinary start. During a long one, such as a
// rebuild of the views, hooks are sent to the spool at once.
func (d *daemon) readyForHooks() bool {
	select {
	case <-d.ready:
		return d.failure == nil
	default:
	}
	select {
	case <-d.ready:
		return d.failure == nil
	case <-time.After(time.Until(d.started.Add(wire.HookPatience()))):
		return false
	}
}

func (d *daemon) serveCall(ctx context.Context, conn net.Conn, socket wire.Socket, fields wire.Frame) {
	defer processCores.use(true)()
	<-d.ready
	if d.failure != nil {
		api.Refuse(conn, d.failure)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_ = conn.SetReadDeadline(time.Time{})
	go func() {
		// The caller sends nothing more, so this returns when it leaves.
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	d.server.Serve(ctx, conn, socket, fields)
}
