package gateway

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/harness/harness/events/internal/nats/embedded"
)

// The gateway's port is chosen once, below the range that systems hand out to outgoing connections.
const (
	firstPort = 20000
	portRange = 10000
	// maxPortTries bounds the search for a free one.
	maxPortTries = 20
)

// listen opens the port. While no subscriber knows its number, it may choose another. It needs g.mu.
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
		} else if !choosing || tries == maxPortTries {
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
	if !open {
		return
	}
	inner, err := g.connectToServer(names)
	if err != nil {
		return // the log is damaged or closed; the client sees the connection end, and tries again
	}
	// Either side's end, however it comes, is the end of both.
	g.serving.Go(func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	})
	_, _ = io.Copy(outer, inner)
	_ = inner.Close()
}

// connectToServer opens a connection on which any of the subscribers can log in.
func (g *Gateway) connectToServer(subscribers []string) (conn net.Conn, err error) {
	err = g.store.WithServer(func(server *embedded.Server) (err error) {
		g.preparing.Lock()
		defer g.preparing.Unlock()
		// The log replaces a server that has failed, and the new one knows no subscriber.
		if g.accounts == nil || g.accounts.server != server {
			if g.accounts, err = newAccounts(server, g.checkPassword); err != nil {
				return err
			}
		}
		if err := g.accounts.add(subscribers); err != nil {
			return err
		}
		conn, err = server.NATS.InProcessConn()
		return err
	})
	return conn, err
}

// stopListening needs g.mu.
func (g *Gateway) stopListening() {
	if g.listener != nil {
		_ = g.listener.Close()
		g.listener = nil
	}
}

// disconnectAll needs g.mu.
func (g *Gateway) disconnectAll() {
	for conn := range g.conns {
		_ = conn.Close()
	}
}

// Close disconnects the subscribers.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.stopListening()
	g.disconnectAll()
	g.mu.Unlock()
	g.serving.Wait()
}
