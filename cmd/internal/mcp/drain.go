package mcp

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTime bounds the wait for one answer after the input has ended.
const drainTime = 30 * time.Second

// drained is a transport that answers what it has read before it reports the end of its input.
// The SDK would cancel those calls, and a script that pipes its requests in would get no replies.
type drained struct{ sdk.Transport }

func (t drained) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &drainedConn{Connection: conn, answered: make(chan struct{}, 1)}, nil
}

type drainedConn struct {
	sdk.Connection
	open     atomic.Int64
	answered chan struct{}
}

func (c *drainedConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	// A subscription is answered only when it ends.
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
		c.open.Add(1)
	}
	for errors.Is(err, io.EOF) && c.open.Load() > 0 {
		select {
		case <-c.answered:
		case <-time.After(drainTime):
			return nil, err
		case <-ctx.Done():
			return nil, err
		}
	}
	return message, err
}

func (c *drainedConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if _, ok := message.(*jsonrpc.Response); ok {
		c.open.Add(-1)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
