package events

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"time"
)

// The gateway's port is chosen once, below the range that systems hand out to outgoing connections.
const (
	firstPort = 20000
	portRange = 10000
)

// listen opens the port, choosing a free one the first time. It needs g.mu.
func (g *Gateway) listen() error {
	choosing := len(g.file.Passwords) == 0
	for tries := 0; g.listener == nil; tries++ {
		if choosing && (tries > 0 || g.file.Port == 0) {
			g.file.Port = firstPort + rand.IntN(portRange)
		}
		listener, err := net.Listen("tcp", g.address())
		if err == nil {
			g.listener = listener
			g.serving.Go(func() { g.accept(listener) })
		} else if !choosing || tries == 20 {
			return fmt.Errorf("subscribers cannot connect: %w; free that port, or remove every subscriber to get another", err)
		}
	}
	return nil
}

func (g *Gateway) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // out of file descriptors, most likely
			continue
		}
		g.serving.Go(func() { g.relay(conn) })
	}
}

// relay joins a connection to the server, which has no port of its own and so needs no restart to gain one.
func (g *Gateway) relay(outer net.Conn) {
	g.mu.Lock()
	names, open := slices.Collect(maps.Keys(g.file.Passwords)), g.listener != nil
	g.conns[outer] = true
	g.mu.Unlock()
	defer func() {
		_ = outer.Close()
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.conns, outer)
	}()
	var inner net.Conn
	if !open || g.log.withServer(func(e *embedded) (err error) {
		if err = e.prepareFor(names); err == nil {
			inner, err = e.server.InProcessConn()
		}
		return err
	}) != nil {
		return
	}
	// Either side's end, however it comes, is the end of both.
	g.serving.Go(func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	})
	_, _ = io.Copy(outer, inner)
	_ = inner.Close()
}

// hangUp needs g.mu.
func (g *Gateway) hangUp(stopListening bool) {
	if stopListening && g.listener != nil {
		_ = g.listener.Close()
		g.listener = nil
	}
	for conn := range g.conns {
		_ = conn.Close()
	}
}

// Close disconnects the subscribers.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.hangUp(true)
	g.mu.Unlock()
	g.serving.Wait()
}
